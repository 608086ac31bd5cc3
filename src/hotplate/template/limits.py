"""Bounds on what a template can make us read or build. All are far above real templates."""

from typing import Final

DEPTH: Final = 100  # Levels of maps and lists, in a file or in a value.
ALIASED_NODES: Final = 200_000  # What a file's YAML aliases may add up to when written out.

# Sizes count characters, and ITEM_SIZE more for each item of a list or map.
ITEM_SIZE: Final = 16
VALUE_SIZE: Final = 16 * 2**20
TOTAL_SIZE: Final = 256 * 2**20  # All that the functions of one template build.

YAQL_ITEMS: Final = 10_000
YAQL_MEMORY_BYTES: Final = 4 * 2**20
YAQL_STEPS: Final = 100_000
PATTERN_SECONDS: Final = 0.5  # For one match of a regular expression.
INTEGER_BITS: Final = 10_000  # Python refuses to print much larger ones.
