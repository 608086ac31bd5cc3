"""Every case gives the answer that a real Heat gave, or differs from it on purpose."""

import json
from pathlib import Path

import pytest

from hotplate.problems import BadInput
from hotplate.template import Sources
from tests.oracle.casebook import OUTPUT_FAILED, REFUSED, key_of, load_answers, load_cases
from tests.support.project import Project

CASES = load_cases()
ANSWERS = load_answers()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """One for all the cases, which make nothing in the cloud: its set-up takes most of the time."""
    return Project(tmp_path_factory.mktemp("oracle"), real=False)


def answer_to(case, project):
    name = f"case-{CASES.index(case)}"
    files = {"template.yaml": case.template, **case.files}
    sources = Sources("template.yaml", files, list(case.environments), case.parameters)
    try:
        result = project.run(lambda process: project.up_in(process, sources, name=name, fails=None))
    except BadInput:
        return REFUSED
    if result.status != "CREATE_COMPLETE":
        return REFUSED
    return OUTPUT_FAILED if result.output_errors else {"value": result.outputs["result"]}


def exactly(answer):
    """In Python, 1, 1.0 and True are all equal."""
    return json.dumps(answer, sort_keys=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.topic}: {case.name}")
def test_the_answer_is_heats(case, project):
    assert key_of(case) in ANSWERS, "record it with `python -m tools.record_oracle`"
    expected = ANSWERS[key_of(case)]
    if differs := case.fields.get("differs"):
        assert exactly(differs["answer"]) != exactly(expected), "Heat agrees now"
        expected = differs["answer"]
    assert exactly(answer_to(case, project)) == exactly(expected)


def test_the_manual_lists_every_difference():
    manual = (Path(__file__).parents[2] / "docs" / "templates.md").read_text("utf-8")
    reasons = {case.fields["differs"]["because"] for case in CASES if "differs" in case.fields}
    assert reasons
    assert [reason for reason in reasons if reason not in manual] == []
