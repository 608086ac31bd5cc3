"""Text columns that hold and sort the same on PostgreSQL as on SQLite."""

from __future__ import annotations

import re

from sqlalchemy import Dialect, String, TypeDecorator

# PostgreSQL's text cannot hold a NUL, and a resource's name or a filter can. These keep the order.
_ESCAPES = {0: "\x01\x01", 1: "\x01\x02"}
_ESCAPED = re.compile("\x01(.)")


class _AnyCharacter(TypeDecorator[str]):
    impl = String
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value if value is None or value.isprintable() else value.translate(_ESCAPES)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or "\x01" not in value:
            return value
        return _ESCAPED.sub(lambda pair: chr(ord(pair[1]) - 1), value)


Text = String().with_variant(_AnyCharacter(collation="C"), "postgresql")
