"""What a template can say about a deployment, or a group of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hotplate.sdk import Invalid, OneOf, Properties, prop


class Terms(Properties):
    config: str | None = prop("The id of the software config to run.", update=True)
    input_values: dict[str, Any] | None = prop("Values for the config's inputs.", update=True)
    actions: list[str] = prop(
        "The actions on which it runs.",
        OneOf(["CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME"]),
        default=["CREATE", "UPDATE"],
        update=True,
    )
    name: str | None = prop(
        "A guest runs its deployments in the order of their names.", update=True
    )
    signal_transport: str = prop(
        "How the guest answers: at a signed URL (CFN_SIGNAL), after logging in (HEAT_SIGNAL), in "
        "Swift (TEMP_URL_SIGNAL), or not at all (NO_SIGNAL). ZAQAR_SIGNAL is refused.",
        OneOf(["CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "ZAQAR_SIGNAL"]),
        default="CFN_SIGNAL",
    )

    @property
    def is_answered(self) -> bool:
        return self.signal_transport != "NO_SIGNAL"

    @property
    def is_answered_in_swift(self) -> bool:
        return self.signal_transport == "TEMP_URL_SIGNAL"

    def check(self) -> Iterator[Invalid]:
        if self.signal_transport == "ZAQAR_SIGNAL":
            yield Invalid(
                "The transport ZAQAR_SIGNAL is not supported. Use CFN_SIGNAL, HEAT_SIGNAL or "
                "TEMP_URL_SIGNAL.",
                ("signal_transport",),
            )


class Substitution(Properties):
    input_key: str = prop("The key that asks for an input in the config.", default="get_input")
    input_values_validate: str = prop(
        "Whether asking for an input that does not exist gives null (LAX), or fails (STRICT).",
        OneOf(["LAX", "STRICT"]),
        default="LAX",
    )


class DeploymentProperties(Terms):
    server: str = prop("The id of the server. Its user_data_format must be SOFTWARE_CONFIG.")


class StructuredDeploymentProperties(DeploymentProperties, Substitution):
    pass
