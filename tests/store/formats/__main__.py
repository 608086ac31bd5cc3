"""Write the fixture of the newest format: make store-fixture"""

import argparse
import shutil
import tempfile
from pathlib import Path

from hotplate.store.migrations import REVISIONS
from tests.store.formats import fixtures, scenario

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--replace", action="store_true", help="only for a format not yet released")
target = fixtures.FOLDER / REVISIONS[-1]
if not parser.parse_args().replace and target.exists():
    parser.error(f"format {target.name} has its fixture. Add a migration first.")

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    fixtures.pack(folder, scenario.play(folder), folder / "packed")
    shutil.copytree(folder / "packed", target, dirs_exist_ok=True)
print(f"Wrote {sum(file.stat().st_size for file in target.iterdir()):,} bytes to {target}")
