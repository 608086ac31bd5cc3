"""What a guest's answer says of a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hotplate.sdk import ResourceError, Signal

STDOUT, STDERR, STATUS_CODE = "deploy_stdout", "deploy_stderr", "deploy_status_code"
COMPLETE, FAILED = "COMPLETE", "FAILED"

_LONGEST_QUOTE = 300


@dataclass(frozen=True, slots=True)
class Outcome:
    status: str
    reason: str
    outputs: Mapping[str, Any] | None

    def complaint(self) -> str:
        """Return the reason for a failure, with the guest's last word on it."""
        last_line = str((self.outputs or {}).get(STDERR) or "").strip().rpartition("\n")[2].strip()
        quote = f". Its {STDERR} ends: {_quoted(last_line)}" if last_line else ""
        return f"Deployment to server failed: {self.reason}{quote}"


def checked(body: Any) -> Signal:
    answer = {} if body is None else body
    if not isinstance(answer, dict):
        raise ResourceError("A deployment's signal must be a JSON object.")
    code = exit_code(answer)
    return Signal(answer, f"Signal: deployment {f'failed ({code})' if code else 'succeeded'}")


def exit_code(answer: Mapping[str, Any]) -> str | None:
    """Return the status code, if it is that of a failure."""
    code = answer.get(STATUS_CODE)
    return _quoted(code) if code and str(code) != "0" else None


def judge(answer: Mapping[str, Any], declared: Sequence[Mapping[str, Any]]) -> Outcome:
    outputs, faults = {}, []
    if code := exit_code(answer):
        faults.append(f"{STATUS_CODE} : Deployment exited with non-zero status code: {code}")
    for output in declared:
        if (name := output["name"]) in answer:
            outputs[name] = answer[name]
            if output.get("error_output"):
                faults.append(f"{name} : {_quoted(answer[name])}")
    outputs |= {name: answer.get(name) for name in (STDOUT, STDERR, STATUS_CODE)}
    if faults:
        return Outcome(FAILED, ", ".join(faults), outputs)
    return Outcome(COMPLETE, "Outputs received", outputs)


def _quoted(value: Any) -> str:
    """All of it or none: a secret that is cut in two would not be masked."""
    text = str(value)
    return text if len(text) <= _LONGEST_QUOTE else f"({len(text)} characters)"
