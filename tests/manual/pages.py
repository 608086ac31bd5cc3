"""Reading the manual: its pages, and the commands that they show."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md"]
PAGES += sorted((REPOSITORY / "docs").rglob("*.md"))

_COMMAND = re.compile(r"( {4,})(\$ )?((?:[A-Z_]+=\S+ )*(?:hotplate|openstack|curl|export) .*)")


@dataclass
class Command:
    """After a prompt, the lines that follow are its output, in which … stands for any text."""

    text: str
    output: list[str] = field(default_factory=list)

    def is_answered_by(self, printed):
        parts = "\n".join(self.output).replace("\n…\n", "…").removeprefix("…\n").split("…")
        return re.search(".*".join(map(re.escape, parts)), printed, re.DOTALL)


def page_named(name):
    (found,) = [page for page in PAGES if page.name == name]
    return found


def commands_of(page):
    commands, prompt_indent = [], None
    for line in without_fences(page.read_text()).replace("\\\n", "").splitlines():
        if prompt_indent and line.strip():
            commands[-1].output.append(line.removeprefix(prompt_indent))
        elif found := _COMMAND.fullmatch(line):
            commands.append(Command(re.sub(r" +# .*", "", found[3])))
            prompt_indent = found[2] and found[1]
        else:
            prompt_indent = None
    return commands


def without_fences(text):
    return re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def templates_of(page):
    indented = re.findall(r"^ {4}resources:\n(?: {4}.*\n)+", page.read_text(), re.MULTILINE)
    completed = [f"heat_template_version: wallaby\n{textwrap.dedent(one)}" for one in indented]
    return completed + fenced(page, "yaml")
