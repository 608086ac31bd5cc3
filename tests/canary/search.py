"""Looking for secrets in whatever Hotplate says or stores."""

import base64
import re
from collections import defaultdict

# A run of letters and digits reads the same in JSON, YAML, XML, a URL and Python's repr.
_CORE = re.compile(r"[A-Za-z0-9]{12,}")


def canary(name):
    """Return a secret that each kind of escaping changes, and of which either end gives it away."""
    core = name.title().replace("_", "").ljust(14, "X")
    return f"Kq{core}  \"é\\ &</'> Kq{core}"


def forms(core):
    """Base64 has three, by where in the encoded text the secret starts."""
    plain = core.encode()
    shifted = (plain[skip:] for skip in range(3))
    return [plain, plain.hex().encode(), *(base64.b64encode(s[: len(s) // 3 * 3]) for s in shifted)]


class Search:
    """What it reads is kept, because some secrets are known only after they were made."""

    def __init__(self):
        self._names, self._read = {}, defaultdict(list)

    def plant(self, name, secret):
        cores = _CORE.findall(str(secret))
        assert cores, f"{name} is too short to look for"
        self._names |= {form: name for core in cores[:4] for form in forms(core)}
        return secret

    def read(self, place, content):
        self._read[place].append(content if isinstance(content, bytes) else content.encode())

    @property
    def planted(self):
        return set(self._names.values())

    def sightings(self):
        """Return, for each place that shows any secrets, their names with the text around one."""
        found = defaultdict(dict)
        for place, contents in self._read.items():
            content = b"\n".join(dict.fromkeys(contents))
            for form, name in self._names.items():
                if (at := content.find(form)) >= 0:
                    found[place].setdefault(name, content[max(0, at - 100) : at + 40])
        return found
