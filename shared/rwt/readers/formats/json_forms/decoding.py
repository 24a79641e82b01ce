"""JSON as Python's objects."""

import json
from typing import TypeAlias

import msgspec

from rwt.readers.problems import Unreadable

Json: TypeAlias = "dict[str, Json] | list[Json] | str | float | None"


def decode(text: bytes, first_line: int = 1) -> Json:
    """msgspec is quicker, but only `json` takes Python's `NaN` and gives a fault's line."""
    try:
        try:
            value: Json = msgspec.json.decode(text)
        except msgspec.DecodeError:
            value = json.loads(text.decode(), parse_constant=lambda c: None if c == "NaN" else c)
            msgspec.json.encode(value)  # refuses half a surrogate pair, which is no text
    except RecursionError as error:
        raise Unreadable("the JSON nests too deep") from error
    except ValueError as error:
        cause = f"it is cut short or isn't standard JSON ({getattr(error, 'msg', error)})"
        raise Unreadable(cause, first_line - 1 + getattr(error, "lineno", 1)) from error
    return value


def decode_lines(block: bytes, first_line: int) -> list[Json]:
    try:
        return msgspec.json.Decoder().decode_lines(block)
    except (msgspec.DecodeError, RecursionError):
        lines = enumerate(block.splitlines(), first_line)
        return [decode(line, number) for number, line in lines if line.strip()]
