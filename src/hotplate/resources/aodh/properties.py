"""The properties that alarms share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hotplate.resources.common.known import are_known
from hotplate.sdk import Format, Invalid, OneOf, Properties, Range, is_known, prop

_OPERATORS = OneOf(["le", "ge", "eq", "lt", "gt", "ne"])
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")

ACTIONS = ("alarm_actions", "ok_actions", "insufficient_data_actions")


def actions_prop(when: str, key: str = "") -> Any:
    return prop(f"The URLs that Aodh calls when {when}.", update=True, secret=True, key=key)


def _queues_prop() -> Any:
    return prop("Refused unless it is empty: it needs Zaqar.", default=[], update=True)


def operator_prop() -> Any:
    return prop(
        "How the value is held against the threshold. By default eq.", _OPERATORS, update=True
    )


def threshold_prop() -> Any:
    return prop("The value to compare with.", update=True)


def periods_prop() -> Any:
    return prop(
        "For how many periods in a row the comparison must hold. By default 1.", update=True
    )


def check_actions(props: Properties, *names: str) -> Iterator[Invalid]:
    # Aodh's own refusal quotes the URL, which is then masked as a secret.
    for name in names:
        urls = props.plain().get(name)
        for index, url in enumerate(urls if isinstance(urls, list) else ()):
            if is_known(url) and not _URL.match(url):
                yield Invalid(f"{name}[{index}] must be a URL, such as https://…", (name, index))


class TimeConstraint(Properties):
    name: str = prop("Its name, which is unique within the alarm.")
    description: str | None = prop("What it is for.")
    start: str = prop("When each window opens.", Format("cron_expression"))
    duration: int = prop("For how many seconds it stays open.", Range(0))
    timezone: str | None = prop("The time zone of start. By default UTC.", Format("timezone"))


class Condition(Properties):
    field: str = prop("The field to test.")
    op: str | None = prop("The comparison. By default eq.", _OPERATORS)
    value: str = prop("The value to compare with.")
    type: str = prop(
        "What the value is read as.",
        OneOf(["integer", "float", "string", "boolean", "datetime"]),
        default="string",
    )


class AlarmProperties(Properties):
    description: str | None = prop("What it is for. Without one, Aodh makes one up.", update=True)
    enabled: bool = prop("Whether Aodh evaluates it.", default=True, update=True)
    severity: str = prop(
        "How serious it is.", OneOf(["low", "moderate", "critical"]), default="low", update=True
    )
    alarm_actions: list[str] | None = actions_prop("it goes off")
    ok_actions: list[str] | None = actions_prop("all is well again")
    insufficient_data_actions: list[str] | None = actions_prop("data is lacking")
    repeat_actions: bool = prop(
        "Whether they are called at each evaluation, and not only when the state changes.",
        default=True,
        update=True,
    )
    alarm_queues: list[str] = _queues_prop()
    ok_queues: list[str] = _queues_prop()
    insufficient_data_queues: list[str] = _queues_prop()
    time_constraints: list[TimeConstraint] = prop(
        "The windows of time in which it is evaluated. With none, it always is.", default=[]
    )

    def check(self) -> Iterator[Invalid]:
        yield from check_actions(self, *ACTIONS)
        for actions in ACTIONS:
            queues = actions.replace("actions", "queues")
            given = self.plain()[queues]
            if isinstance(given, list) and given:  # An item counts before its value is known.
                message = f"{queues} needs Zaqar, which Hotplate does not support. Use {actions}."
                yield Invalid(message, (queues,))
        if are_known(self, "time_constraints"):
            names = [window.name for window in self.time_constraints]
            if len(set(names)) < len(names):
                yield Invalid("Two time_constraints have the same name.", ("time_constraints",))
