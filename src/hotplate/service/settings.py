"""A server's settings: from flags, else HOTPLATE_* variables, else a TOML file, else defaults."""

from __future__ import annotations

import ipaddress
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

from hotplate import limits
from hotplate.problems import BadInput, Problem, closest

AuthMode = Literal["token", "keystone", "none"]
LogLevel = Literal["debug", "info", "warning", "error"]

ROOT_URL_FORM = "a URL such as https://heat.example.org, with no user, query or /v1"

_PREFIX = "HOTPLATE_"
_SHORTEST_TOKEN = 16
_NUMERAL = re.compile(r"[0-9]{1,18}")
_VISIBLE_ASCII = re.compile(r"[!-~]+")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_READ_ELSEWHERE = (
    "home",
    "database",
    "secret_key",
    "new_secret_key",
    "takeover_seconds",
    "calls_per_service",
    "settle_seconds",
    "plugins",
    "debug",
    "config",
    *(variable.removeprefix(_PREFIX).lower() for variable in limits.VARIABLES),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8004
    auth: AuthMode = "token"
    cloud: str | None = None
    public_url: str | None = None  # With no slash at its end.
    token: str | None = field(default=None, repr=False)  # None: one is generated.
    insecure: bool = False  # Lets `auth none` listen beyond loopback.
    hidden_stack_tags: tuple[str, ...] = ()
    enable_abandon: bool = False
    enable_adopt: bool = False
    template_hosts: tuple[str, ...] = ()
    max_body_bytes: int = 16 * 1024 * 1024
    log_level: LogLevel = "info"
    engine: bool = True  # Whether this process runs stacks. Only a flag sets it.

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def listening_url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}"

    @property
    def root_url(self) -> str | None:
        """Where clients reach the server. None on a wildcard address: each request must tell."""
        address = _address(self.host)
        is_wildcard = address is not None and address.is_unspecified
        return self.public_url or (None if is_wildcard else self.listening_url)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def read_settings(
    flags: Mapping[str, Any], environ: Mapping[str, str], file: str | None = None
) -> Settings:
    """Refuse with every mistake at once. A flag that is None was not given."""
    file = file or environ.get(f"{_PREFIX}CONFIG") or None
    written = _read_file(file) if file else {}
    problems = [Problem(f"{file}: {text}", None, near) for text, near in _unknown_keys(written)]
    values = {}
    for name, parse in _PARSERS.items():
        variable = _PREFIX + name.upper()
        candidates = (
            (f"--{name.replace('_', '-')}", flags.get(name)),
            (variable, environ.get(variable) or None),
            (f"{file}: {name}", written.get(name)),
        )
        origin, given = next((one for one in candidates if one[1] is not None), ("", None))
        if given is None:
            continue
        try:
            values[name] = parse(given)
        except _Unfit as wanted:
            shown = "" if name in ("token", "public_url") else f" It is {given!r}."
            problems.append(Problem(f"{origin} must be {wanted}.{shown}"))
    settings = Settings(**values)
    if problems := problems or list(map(Problem, _conflicts(settings))):
        raise BadInput(problems)
    return settings


def misspelt_variables(environ: Mapping[str, str]) -> Iterator[Problem]:
    """Only warnings: a container platform sets variables such as HOTPLATE_SERVICE_HOST itself."""
    known = {*_PARSERS, *_READ_ELSEWHERE, "url", "reconnect_seconds"}
    for variable in environ:
        name = variable.removeprefix(_PREFIX).lower()
        if variable.startswith(_PREFIX) and name not in known:
            near = closest(name, known)
            message = f"{variable} is not a setting, and has no effect."
            yield Problem(message, None, near and _PREFIX + near.upper(), "warning")


def whole_number_in(environ: Mapping[str, str], variable: str, default: int, least: int = 1) -> int:
    text = environ.get(variable) or str(default)
    if not _NUMERAL.fullmatch(text) or int(text) < least:
        raise BadInput(f"{variable} must be a whole number above {least - 1}. It is {text!r}.")
    return int(text)


def _read_file(file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(file).read_text("utf-8-sig"))
    except OSError as error:
        raise BadInput(f"Cannot read the settings in {file!r}: {error.strerror}.") from None
    except ValueError as error:
        raise BadInput(f"{file} is not valid TOML: {error}.") from None


def _unknown_keys(written: Mapping[str, Any]) -> Iterator[tuple[str, str | None]]:
    for key in written:
        if key in _READ_ELSEWHERE:
            yield f"{key!r} can be given only as the variable {_PREFIX}{key.upper()}.", None
        elif key not in _PARSERS:
            yield f"There is no setting {key!r}.", closest(key, _PARSERS)


def _conflicts(settings: Settings) -> Iterator[str]:
    if settings.auth == "none" and not (settings.is_loopback or settings.insecure):
        yield (
            f"With --auth none, anyone who can reach {settings.host} could use the server's cloud "
            "credentials. Listen on a loopback address, choose another --auth, or add "
            "--insecure if something else guards the port."
        )
    if settings.auth == "keystone" and settings.cloud is None:
        yield "--auth keystone needs --cloud, to name the service account that validates tokens."


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class _Unfit(Exception):
    """Its text is what the value should have been."""


def _text(given: object) -> str:
    if not isinstance(given, str) or not given.strip():
        raise _Unfit("text, and not empty")
    return given


def _host(given: object) -> str:
    host = _text(given).removeprefix("[").removesuffix("]")
    if not (_address(host) or re.fullmatch(r"(?=.*[a-zA-Z])[a-zA-Z0-9_.-]+", host)):
        raise _Unfit("an IP address or a host name, with no port")
    return host


def _whole_number(least: int, most: int) -> Callable[[object], int]:
    def parse(given: object) -> int:
        is_numeral = isinstance(given, str) and _NUMERAL.fullmatch(given)
        number = int(str(given)) if is_numeral else given
        if type(number) is not int or not least <= number <= most:
            raise _Unfit(f"a whole number from {least} to {most}")
        return number

    return parse


def _one_of(choices: tuple[str, ...]) -> Callable[[object], object]:
    def parse(given: object) -> object:
        if given not in choices:
            raise _Unfit(f"one of {', '.join(choices)}")
        return given

    return parse


def _truth(given: object) -> bool:
    truth = _TRUTHS.get(str(given).lower())
    if truth is None:
        raise _Unfit("true or false")
    return truth


def _words(given: object) -> tuple[str, ...]:
    words = given.split(",") if isinstance(given, str) else given
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise _Unfit("a list of strings, or one string with commas")
    return tuple(word.strip() for word in words if word.strip())


def _hosts(given: object) -> tuple[str, ...]:
    from hotplate.service.fetching import is_host_entry  # It brings an HTTP client with it.

    hosts = _words(given)
    if not all(map(is_host_entry, hosts)):
        raise _Unfit("a list of HOST or HOST:PORT, with no scheme, path or wildcard")
    return hosts


def _public_url(given: object) -> str:
    url = _text(given)
    if not is_root_url(url):
        raise _Unfit(ROOT_URL_FORM)
    return url.rstrip("/")


def is_root_url(url: str) -> bool:
    """Whether paths can be appended to it, and it is fit for headers and for logs."""
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    is_plain = _VISIBLE_ASCII.fullmatch(url) and not re.search(r"[@?#]", url)
    is_root = "v1" not in parts.path.split("/")
    return bool(parts.scheme in ("http", "https") and has_host and is_plain and is_root)


def _token(given: object) -> str:
    token = _text(given).strip()
    if len(token) < _SHORTEST_TOKEN or not _VISIBLE_ASCII.fullmatch(token):
        raise _Unfit(f"at least {_SHORTEST_TOKEN} ASCII characters, with no spaces")
    return token


_PARSERS: dict[str, Callable[[object], Any]] = {
    "host": _host,
    "port": _whole_number(0, 65535),
    "auth": _one_of(get_args(AuthMode)),
    "cloud": _text,
    "public_url": _public_url,
    "token": _token,
    "insecure": _truth,
    "hidden_stack_tags": _words,
    "enable_abandon": _truth,
    "enable_adopt": _truth,
    "template_hosts": _hosts,
    "max_body_bytes": _whole_number(1024, 1024**3),
    "log_level": _one_of(get_args(LogLevel)),
}
