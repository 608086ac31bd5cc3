"""The manual's links lead somewhere, and it has every setting."""

import re

import pytest

from tests.manual.pages import PAGES, REPOSITORY, without_fences


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", without_fences(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_every_page_is_linked_to():
    links = "".join(page.read_text() for page in PAGES)
    assert [page.name for page in PAGES[1:] if not re.search(rf"[(/]{page.name}[)#]", links)] == []


def test_every_variable_that_is_read_is_described():
    source = "".join(path.read_text() for path in (REPOSITORY / "src").rglob("*.py"))
    manual = "".join(page.read_text() for page in PAGES)
    variables = set(re.findall(r'"(HOTPLATE_[A-Z_]*[A-Z])"', source))
    assert "HOTPLATE_HOME" in variables
    as_settings = {f"HOTPLATE_{name.upper()}" for name in re.findall(r"^\| `(\w+)`", manual, re.M)}
    assert {name for name in variables - as_settings if name not in manual} == set()
