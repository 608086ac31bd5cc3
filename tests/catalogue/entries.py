"""The files in `entries/`, which say of each built-in type how to try it and how it differs.

    OS::Neutron::Net:
      properties: {name: blue}    # These and the next five are those of `hotplate.testing.Case`.
      changed: {name: green}
      replacing: {...}
      beside: {...}               # Keys that start with a dot hold anchors to share.
      files: {...}
      shows_drift: false
      admin: true                 # It needs an administrator.
      sandbox_only: The reason why it cannot run against the real service.
      real_in: The file that runs it on a real cloud, because it needs something set up.
      differences:                # From Heat's interface, as `test_facts.py` words them.
        "property foo: missing": The reason.

$IMAGE, $FLAVOR, $OTHER_FLAVOR and $PUBLIC_NETWORK stand for those objects of the cloud.
"""

import functools
import re
from pathlib import Path

import yaml

from tests.support import project


@functools.cache
def entries():
    found = {}
    for path in sorted(Path(__file__).with_name("entries").glob("*.yaml")):
        text = re.sub(
            r"\$(IMAGE|FLAVOR|OTHER_FLAVOR|PUBLIC_NETWORK)\b",
            lambda match: getattr(project, match[1]),
            path.read_text(),
        )
        listed = yaml.load(text, yaml.CSafeLoader)
        found |= {name: entry or {} for name, entry in listed.items() if name[0] != "."}
    return found
