"""Running one command line, and turning however it ends into words and an exit code."""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import CycloptsError

from hotplate.cli.app import app
from hotplate.cli.output import BAD_INPUT, FAILED, INTERRUPTED, Output
from hotplate.problems import BadInput, HotplateError

_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000


def run() -> NoReturn:
    """Be the whole process. Imports and stacks are nearly all kept, so garbage is rare."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    code = main()
    gc.freeze()  # Or leaving would look through it all once more.
    sys.exit(code)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    output = Output(as_json=not {"--json", "--json=true"}.isdisjoint(arguments))
    is_detailed = not {"--detailed-exitcode", "--detailed-exitcode=true"}.isdisjoint(arguments)
    refused = FAILED if is_detailed else BAD_INPUT
    try:
        _demand_text(arguments)
        code = app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
        sys.stdout.flush()
    except CycloptsError as error:
        # A stray KEY=VALUE is a forgotten -p, and may be a password.
        message = re.sub(r"(?<=\w)=.*", "=…", str(error), flags=re.DOTALL)
        return output.refuse(BadInput(f"{message} See: hotplate --help"), refused)
    except BadInput as error:
        return output.refuse(error, refused)
    except HotplateError as error:
        return output.refuse(error, FAILED)
    except KeyboardInterrupt:
        return output.refuse(HotplateError("Interrupted."), INTERRUPTED)
    except BrokenPipeError:
        # Whoever read our output has gone. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        if os.environ.get("HOTPLATE_DEBUG"):
            raise
        advice = "This is a bug in Hotplate. Set HOTPLATE_DEBUG=1 to see where."
        return output.refuse(HotplateError(f"{type(error).__name__}: {error}. {advice}"), FAILED)
    return int(code or 0)


def _demand_text(arguments: Sequence[str]) -> None:
    """Python hands on bytes that are not text as surrogates, which cannot be stored or sent."""
    for number, argument in enumerate(arguments, 1):
        if re.search("[\ud800-\udfff]", argument):
            # It is not quoted, because it may be a password.
            raise BadInput(f"Argument number {number} is not valid UTF-8.")
