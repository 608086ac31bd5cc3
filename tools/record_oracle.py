"""Records a real Heat's answers to the cases in tests/oracle/cases.

    OS_CLOUD=NAME python -m tools.record_oracle [--all] [--explain] [PATTERN]

Heat is found in that cloud's catalog. Only new and changed cases are asked, unless `--all` is
given. The stacks make nothing in the cloud, and are deleted.
"""

from __future__ import annotations

import argparse
import json
import re
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import openstack.config
from keystoneauth1.adapter import Adapter

from tests.oracle.casebook import (
    HUNG,
    OUTPUT_FAILED,
    REFUSED,
    Case,
    key_of,
    load_answers,
    load_cases,
    save_answers,
    template_with,
)

STACKS_AT_ONCE = 3
CASES_IN_A_STACK = 16
STACK_TIMEOUT_SECONDS = 60


class NoStack(Exception):
    def __init__(self, answer: str, reason: str) -> None:
        super().__init__(reason)
        self.answer = answer


class Heat:
    def __init__(self) -> None:
        cloud = openstack.config.get_cloud_region()
        self._api = Adapter(
            cloud.get_session(),
            service_type="orchestration",
            interface=cloud.get_interface("orchestration"),
            region_name=cloud.get_region_name("orchestration"),
        )

    def outputs(self, template: str, case: Case) -> dict[str, dict[str, Any]]:
        """Create a stack, read its outputs, and delete it. Raises NoStack."""
        name = f"oracle-{uuid.uuid4().hex[:12]}"
        request = {
            "stack_name": name,
            "template": template,
            "parameters": case.parameters,
            "files": case.files,
            "environment_files": list(case.environments),
        }
        reply = self._api.post("/stacks", json=request, raise_exc=False)
        if reply.status_code in (400, 404, 500):  # Some templates crash Heat.
            raise NoStack(REFUSED, f"{reply.status_code} {reply.json()['error']}")
        reply.raise_for_status()
        path = f"/stacks/{name}/{reply.json()['stack']['id']}"
        try:
            stack = self._settled(path)
            if stack["stack_status"] != "CREATE_COMPLETE":
                raise NoStack(REFUSED, stack["stack_status_reason"])
            outputs = self._api.get(path).json()["stack"]["outputs"]
            return {output["output_key"]: output for output in outputs}
        finally:
            self._api.delete(path)

    def _settled(self, path: str) -> dict[str, Any]:
        deadline = time.monotonic() + STACK_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            stack = self._api.get(path, params={"resolve_outputs": False}).json()["stack"]
            if not stack["stack_status"].endswith("IN_PROGRESS"):
                return stack
            time.sleep(0.5)
        raise NoStack(HUNG, "")


def batches(cases: list[Case]) -> Iterator[list[Case]]:
    """Cases that are only an expression can share a stack."""
    by_version: dict[str, list[Case]] = {}
    for case in cases:
        if case.fields.keys() <= {"value", "version", "differs"}:
            by_version.setdefault(case.version, []).append(case)
        else:
            yield [case]
    for group in by_version.values():
        for start in range(0, len(group), CASES_IN_A_STACK):
            yield group[start : start + CASES_IN_A_STACK]


def ask(heat: Heat, batch: list[Case]) -> list[tuple[Case, Any, str]]:
    """Return each case with its answer and Heat's explanation, which is never recorded."""
    template, names = batch[0].template, ["result"]
    if len(batch) > 1:
        names = [f"case{number}" for number in range(len(batch))]
        values = [case.fields["value"] for case in batch]
        template = template_with(batch[0].version, dict(zip(names, values, strict=True)))
    try:
        found = heat.outputs(template, batch[0])
    except NoStack as refusal:
        if len(batch) == 1:
            return [(batch[0], refusal.answer, str(refusal))]
        half = len(batch) // 2
        return ask(heat, batch[:half]) + ask(heat, batch[half:])
    results = []
    for case, name in zip(batch, names, strict=True):
        error = found[name].get("output_error")
        answer = OUTPUT_FAILED if error else {"value": found[name]["output_value"]}
        results.append((case, answer, error or ""))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="only cases whose name matches")
    parser.add_argument("--all", action="store_true", help="also ask what has an answer")
    parser.add_argument("--explain", action="store_true", help="print Heat's reasons")
    options = parser.parse_args()
    cases, answers = load_cases(), load_answers()
    wanted = [
        case
        for case in cases
        if re.search(options.pattern, case.name) and (options.all or key_of(case) not in answers)
    ]
    heat = Heat()
    try:
        with ThreadPoolExecutor(STACKS_AT_ONCE) as pool:
            for results in pool.map(lambda batch: ask(heat, batch), batches(wanted)):
                for case, answer, reason in results:
                    answers[key_of(case)] = answer
                    note = reason.partition("\n")[0] if options.explain else ""
                    print(f"{case.name}: {json.dumps(answer)} {note}".rstrip(), flush=True)
    finally:
        save_answers(cases, answers)


if __name__ == "__main__":
    main()
