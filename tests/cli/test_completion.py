"""Shell completion, in a real bash."""

import shlex
import subprocess

import pytest


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("pro", ["protect"]),
        ("db ro", ["rotate-key"]),
        ("up web --ro", ["--rollback"]),
        ("up web -t we", ["web.yaml"]),
        ("plan web -t web.yaml -e we", ["web.yaml"]),
        ("graph web --format d", ["dot"]),
    ],
)
def test_bash_completes(shell, typed, offered):
    shell.write("web.yaml", "")
    shell.write("completion", shell.run_here("completion", "bash").stdout)
    script = f"""
        source ./completion
        COMP_LINE={shlex.quote(f"hotplate {typed}")}
        COMP_POINT=${{#COMP_LINE}} COMP_WORDS=($COMP_LINE) COMP_CWORD={len(typed.split())}
        $(complete -p hotplate | grep -oP '(?<=-F )\\S+') 2>/dev/null
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    printed = subprocess.check_output(["bash", "-c", script], cwd=shell.folder, text=True)
    assert printed.split() == offered


def test_a_file_name_arrives_as_it_was_typed(shell):
    refused = shell.run_here("validate", "-t", "https://example.org//web.yaml", code=2)
    assert "'https://example.org//web.yaml'" in refused.stderr


def test_the_script_for_zsh_registers_its_function(shell):
    script = shell.run_here("completion", "zsh").stdout
    compdef, function, command = script.splitlines()[-1].split()
    assert (compdef, command) == ("compdef", "hotplate")
    assert "rotate-key" in script.partition(f"\n{function}() {{")[2]
