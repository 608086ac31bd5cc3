"""Calling a plug-in's code so that it can neither hold up the event loop nor bring it down."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from hotplate.problems import HotplateError
from hotplate.sdk.properties import NotKnownYet

T = TypeVar("T")

_log = logging.getLogger(__name__)


class PluginError(HotplateError):
    """Not a `ResourceError`, which would say that a create has certainly made nothing."""


def blamed(what: str, error: BaseException) -> Exception:
    """Return what to raise for whatever `what`, such as "Acme::Widget.create", has raised."""
    if isinstance(error, HotplateError | NotKnownYet):
        return error
    _log.debug("%s raised an unexpected error", what, exc_info=error)
    return PluginError(f"The plug-in's {what} raised {type(error).__name__}: {error}")


def in_thread(work: Callable[[], T]) -> Future[T]:
    """A daemon and no pool: one that never returns must not keep others out, nor the process in."""
    outcome = Future[T]()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="plug-in", daemon=True).start()
    return outcome


def promptly(what: str, work: Callable[[], T], patience_s: float) -> T:
    """Wait for code that should not take long, such as an import."""
    outcome = in_thread(work)
    if not wait([outcome], patience_s).done:
        raise PluginError(f"The plug-in's {what} did not return within {patience_s:g} s.")
    if error := outcome.exception():
        raise blamed(what, error) from None
    return outcome.result()
