"""Shell completion, in real shells."""

import shlex
import shutil
import subprocess

import pytest

# Each prints what the shell offers for a line.
ASKING = {
    "bash": r"""
        source ./completion
        COMP_LINE={line}
        COMP_POINT=${{#COMP_LINE}} COMP_WORDS=($COMP_LINE)
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p hotplate | grep -oP '(?<=-F )\S+') 2>/dev/null
        printf '%s\n' "${{COMPREPLY[@]}}"
    """,
    "fish": "source ./completion; complete -C {line} | cut -f 1",
    # It completes only on a terminal. The line is then run, by a function that keeps its last word.
    "zsh": r"""
        zmodload zsh/zpty
        zpty typist zsh -f -i
        zpty -w typist 'autoload compinit; compinit -D -u; eval "$(<completion)"'
        zpty -w typist 'hotplate() {{ print -r -- $@[-1] >offered; exit }}'
        zpty -w typist {line}$'\t'
        zpty -r typist >/dev/null
        cat offered
    """,
}


@pytest.mark.parametrize("program", ASKING)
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
def test_a_shell_completes(shell, program, typed, offered):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    shell.write("web.yaml", "")
    shell.write("completion", shell.run_here("completion", program).stdout)
    script = ASKING[program].format(line=shlex.quote(f"hotplate {typed}"))
    environ = shell.env | {"HOME": str(shell.folder / "home")}
    printed = subprocess.check_output(
        [program, "-c", script], cwd=shell.folder, env=environ, text=True, timeout=60
    )
    assert printed.split() == offered


def test_a_file_name_arrives_as_it_was_typed(shell):
    refused = shell.run_here("validate", "-t", "https://example.org//web.yaml", code=2)
    assert "'https://example.org//web.yaml'" in refused.stderr
