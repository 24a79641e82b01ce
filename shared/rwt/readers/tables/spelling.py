"""Ids that other programs have misspelt, and ids that may stand for no node at all."""

import re
import unicodedata

from rwt.readers.building.ids import INTEGER
from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.text.values import MISSING

MAX_TYPED_IDS = 50_000  # larger tables come from programs

# As pandas, NumPy and R write an integer that has been a float, or with a remark after it.
_DISGUISED = re.compile(
    r"(-?(?:0|[1-9][0-9]{0,15})(?:\.0+)?|-?[0-9](?:\.[0-9]+)?(?:e\+1|[eE]\+0)[0-9])(\s+#.*)?"
)
_ROUNDED = re.compile(r"^\d(?:[.,]\d+)?E\+[1-9]\d$", re.MULTILINE)
_REMARK = re.compile(r".*\s#\s.*")


def respell(ids: list[str], notes: list[str]) -> list[str]:
    """Tidy a table's distinct ids, some of which are not plain integers."""
    ids = stripped(ids)
    if (values := disguised_integers(ids)) is not None:
        plain = list(map(str, values))
        if len(set(plain)) < len(set(ids)):
            example = next(name for name in ids if not INTEGER.fullmatch(name))
            notes.append(f"read ids such as {quoted(example)} as the integers that they equal")
        return plain
    notes += doubts(ids)
    return ids


def stripped(ids: list[str]) -> list[str]:
    ids = [name.strip() for name in ids]
    if "" in ids:
        raise Unreadable("a row lacks an endpoint, and has only an unusual space in its place")
    return ids


def disguised_integers(ids: list[str]) -> list[int] | None:
    """The integers that the ids stand for, if they all do."""
    if all(map(_DISGUISED.fullmatch, ids)):
        values = [float(name.partition("#")[0]) for name in ids]
        if all(value.is_integer() and abs(value) < 2**53 for value in values):
            return list(map(int, values))
    return None


def doubts(ids: list[str]) -> list[str]:
    notes = []
    text = "\n".join(ids)
    if missing := sorted(MISSING.intersection(ids)):
        notes.append(f"read {listed(missing)} as names, though they often mean a missing value")
    if "E+" in text and (match := _ROUNDED.search(text)):
        notes.append(f"a spreadsheet seems to have rounded ids such as {quoted(match[0])}")
    if " # " in text:
        remark = next(filter(_REMARK.match, ids), "#")
        notes.append(f"read {quoted(remark)} as a name; a comment needs a line of its own")
    if len(ids) <= MAX_TYPED_IDS and (twins := _twins(ids)):
        notes.append(f"read {quoted(twins[0])} and {quoted(twins[1])} as two nodes")
    some = ids[:MAX_TYPED_IDS]
    numbers = sum(map(str.isdecimal, some))
    numeric = not missing and numbers + ("Total" in some) > 0.9 * len(some)
    if numeric and (words := [name for name in ids if not re.search(r"\d", name)]):
        notes.append(f"read {listed(words, 3)} as nodes, though nearly all ids are numbers")
    return notes


def _twins(ids: list[str]) -> tuple[str, str] | None:
    """Two ids that differ only as one name does when it is typed twice."""
    seen: dict[str, str] = {}
    for name in ids:
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").strip(" .")
        if seen.setdefault(plain, name) != name:
            return seen[plain], name
    return None
