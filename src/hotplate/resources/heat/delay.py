"""OS::Heat::Delay."""

from __future__ import annotations

from hotplate.sdk import Context, LocalType, OneOf, Properties, Range, prop


async def pause(context: Context, step: str, seconds: float) -> None:
    """Wait, counting the time that has passed if the step is resumed."""
    if seconds > 0:
        end = context.memo.setdefault(step, context.now() + seconds)
        await context.sleep(end - context.now(), f"a delay of {seconds:.3g} s")
        del context.memo[step]


class DelayProperties(Properties):
    min_wait: float = prop("The shortest wait, in seconds.", Range(0), default=0, update=True)
    max_jitter: float = prop(
        "The most seconds that are added at random.", Range(0), default=0, update=True
    )
    jitter_multiplier: float = prop(
        "A factor for max_jitter, such as a group's size.", Range(0), default=1.0, update=True
    )
    actions: list[str] = prop(
        "The actions that are delayed.",
        OneOf(["CREATE", "DELETE", "SUSPEND", "RESUME"]),
        default=["CREATE"],
        update=True,
    )


class Delay(LocalType[DelayProperties]):
    """Takes some time, to space out the resources that depend on it."""

    name = "OS::Heat::Delay"
    properties = DelayProperties

    async def finish(self) -> None:
        await self._delay("CREATE")

    async def delete(self) -> None:
        await self._delay("DELETE")

    async def suspend(self) -> None:
        await self._delay("SUSPEND")

    async def resume(self) -> None:
        await self._delay("RESUME")

    async def _delay(self, action: str) -> None:
        props = self.props
        if action in props.actions:
            jitter = self.context.random.uniform(0, props.max_jitter * props.jitter_multiplier)
            await pause(self.context, action, props.min_wait + jitter)
