"""OS::Heat::RandomString."""

from __future__ import annotations

import string
from collections.abc import Container, Iterator, Mapping
from typing import Any

from hotplate.resources.common import adoption
from hotplate.sdk import Attribute, Invalid, LocalType, OneOf, Properties, Range, prop

_CLASSES = {
    "lettersdigits": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "lowercase": string.ascii_lowercase,
    "uppercase": string.ascii_uppercase,
    "digits": string.digits,
    "hexdigits": string.digits + "ABCDEF",
    "octdigits": string.octdigits,
}
_DEFAULT_CLASSES = [{"class": "lettersdigits", "min": 1}]
_COUNT = Range(1, 512)


class CharacterClass(Properties):
    name: str = prop("The class.", OneOf(list(_CLASSES)), key="class", default="lettersdigits")
    min: int = prop("How many characters at least come from it.", _COUNT, default=1)


class CharacterSequence(Properties):
    sequence: str = prop("The characters to choose from.")
    min: int = prop("How many characters at least come from it.", _COUNT, default=1)

    def check(self) -> Iterator[Invalid]:
        if not self.sequence:
            yield Invalid("A sequence needs at least one character.", ("sequence",))


class RandomStringProperties(Properties):
    length: int = prop("How many characters the string has.", _COUNT, default=32)
    character_classes: list[CharacterClass] = prop(
        "Classes of characters to draw from.", default=_DEFAULT_CLASSES
    )
    character_sequences: list[CharacterSequence] | None = prop("Further characters to draw from.")
    salt: str | None = prop("Change this to get a new string.")
    sequence: str | None = prop("One class to draw from.", OneOf(list(_CLASSES)), hidden=True)

    def alphabets(self) -> list[tuple[str, int]]:
        """Return each set of characters, with how many must come from it."""
        classes = [(_CLASSES[one.name], one.min) for one in self.character_classes]
        if self.sequence:
            classes = [(_CLASSES[self.sequence], 1)]
        return classes + [(one.sequence, one.min) for one in self.character_sequences or ()]

    def check(self) -> Iterator[Invalid]:
        alphabets = self.alphabets()
        if self.sequence and self.plain()["character_classes"] != _DEFAULT_CLASSES:
            yield Invalid("Give only one of sequence and character_classes.", ("sequence",))
        if not alphabets:
            yield Invalid("There are no characters to draw from.", ("character_classes",))
        if sum(least for _, least in alphabets) > self.length:
            yield Invalid("The length is less than the sum of the minimums.", ("length",))


class RandomString(LocalType[RandomStringProperties]):
    """A random string, such as a password. It stays the same until a property changes."""

    name = "OS::Heat::RandomString"
    properties = RandomStringProperties
    attributes = {"value": Attribute("The string.", "string", secret=True)}
    referenced_by = "value"

    @classmethod
    def lost_with(cls, props: RandomStringProperties, spoken_for: Container[str]) -> str | None:
        return "its value"

    async def create(self) -> str:
        rng, alphabets = self.context.random, self.props.alphabets()
        chosen = [rng.choice(alphabet) for alphabet, least in alphabets for _ in range(least)]
        everything = sorted({character for alphabet, _ in alphabets for character in alphabet})
        chosen += [rng.choice(everything) for _ in range(self.props.length - len(chosen))]
        rng.shuffle(chosen)
        self.context.memo["value"] = "".join(chosen)
        return self.context.default_name

    def export(self) -> dict[str, Any]:
        return {key: value for key, value in self.context.memo.items() if key == "value"}

    async def adopt(self, data: Mapping[str, Any]) -> str:
        self.context.memo["value"] = adoption.text(data, "value")
        # An id is shown to all, so it must not be the string.
        return self.context.default_name if self.id == data["value"] else self.id

    async def attribute(self, name: str) -> Any:
        return self.context.memo["value"] if name == "value" else None
