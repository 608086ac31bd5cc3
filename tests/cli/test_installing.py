"""The package works away from the checkout, as users install it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.templates import EXAMPLE

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.timeout(600)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # By way of the sdist.
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Test")
    return f"git+{folder.as_uri()}"


@pytest.mark.stores("sqlite")
def test_the_example_runs_when_installed_from_a_wheel_and_from_git(shell):
    venv = shell.folder / "venv"  # One for both, because the dependencies take most of the time.
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python"]
    shutil.copy(EXAMPLE, shell.folder)
    # Only a head start. If uv cannot reach an index, pip installs the same ten times more slowly.
    uv = [sys.executable, "-m", "uv", "pip", "install", "--python", venv / "bin" / "python"]
    subprocess.run([*uv, "-c", "constraints.txt", "-r", "pyproject.toml"], cwd=ROOT, check=False)

    def hotplate(*arguments):
        return run(venv / "bin" / "hotplate", *arguments, cwd=shell.folder, env=shell.env)

    for source in (wheel, git_url):
        assert not (venv / "bin" / "hotplate").exists()
        package = source(shell.folder / source.__name__)
        run(*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", package)
        assert "CREATE_COMPLETE" in hotplate("up", "web", "-t", "web.yaml", "--cloud", "sandbox")
        assert "DELETE_COMPLETE" in hotplate("down", "web", "--yes")
        assert list(venv.glob("lib/*/site-packages/hotplate/api/console/static/vendor/LICENSE"))
        run(*pip, "uninstall", "--yes", "hotplate")
