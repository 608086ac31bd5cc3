"""Try a folder of real templates, which has Heat's verdicts on them in heat-verdicts.tsv."""

import argparse
import sys
from pathlib import Path

from tests.corpus import deploying, validating


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.corpus", description=__doc__)
    parser.add_argument("what", choices=("validate", "deploy"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="take only paths that contain this")
    arguments = parser.parse_args()
    lines = (arguments.folder / "heat-verdicts.tsv").read_text().splitlines()
    verdicts = {
        path: verdict == "valid"
        for verdict, path, *_ in (line.split("\t") for line in lines)
        if arguments.only in path
    }
    check = validating.check if arguments.what == "validate" else deploying.check
    return int(not check(arguments.folder, verdicts))


if __name__ == "__main__":
    sys.exit(main())
