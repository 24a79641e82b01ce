"""Which columns hold the endpoints, by their names. Files and data frames share these rules."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

from rwt.readers.problems import Unreadable, listed, quoted


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that mean an end of an edge on their own; the first of them mean nothing else.
_SURE_FIRST = _vocabulary("source src from")
_SURE_SECOND = _vocabulary("target tgt trg dst dest destination to")
_FIRST = _SURE_FIRST | _vocabulary(
    "origin sender tail head follower citing parent ego subject regulator tf caller "
    "winner lender payer buyer mentor predator bait "
    "von quelle absender origen origem origine expéditeur источник 源"
)
_SECOND = _SURE_SECOND | _vocabulary(
    "sink receiver recipient head tail followee followed cited child alter object callee "
    "loser borrower payee seller mentee prey "
    "nach ziel empfänger destino destinazione destinataire cible цель 目标"
)
# Words that mean one only beside a word for a node.
_MARKS = {"1": "2", "a": "b", "start": "end", "u": "v", "i": "j", "x": "y"}
_PLAIN = _vocabulary("id node vertex index idx name")
_NODES = _PLAIN | _vocabulary(
    "account actor airport author character city company country customer employee entity friend "
    "gene interactor item manager member movie neighbor neighbour page paper person player product "
    "protein station student symbol team user word"
)
_CLEAR_TIMES = ("time", "timestamp", "datetime", "date", "created")
_TIMES = (*_CLEAR_TIMES, "ts", "t", "day", "when", "year")
_MEASURES = _vocabulary("weight valid score count port type lat lon lng").union(_TIMES)
MEASURE_NAMES = {("weight",), ("time",), ("timestamp",), ("date",)}
_ROW_NUMBERS = {(), ("unnamed", "0"), ("edge", "id"), ("row",), ("row", "id"), ("edge",)}
_ROW_NUMBERS |= {("unnamed", "0", "1")}  # saved twice with its index
_END_WORD = re.compile("|".join(_FIRST) + r"|[^\x00-\x7f]")
_RUN_TOGETHER = re.compile(r"^(from|to|source|target|src|dst)(?=node|id$)|node(?=id$|[ab]$)")


@lru_cache(maxsize=1024)
def words(name: str) -> tuple[str, ...]:
    """A name in any case and spacing.

    >>> words("#FromNodeId"), words("id_1")
    (('from', 'node', 'id'), ('id', '1'))
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return tuple(re.findall(r"[^\W\d_]+|\d+", _RUN_TOGETHER.sub(r"\g<0> ", spaced.lower())))


def named_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs of columns whose names say most clearly that they are the endpoints."""
    firsts: dict[tuple[str, ...], list[tuple[int, str]]] = {}
    split = [words(name) for name in names]
    for column, parts in enumerate(split):
        for place, word in enumerate(parts if len(parts) < 6 else ()):
            if word in _FIRST or word in _MARKS:
                firsts.setdefault(_others(parts, place), []).append((column, word))
    ranked: dict[int, list[tuple[int, int]]] = {}
    for second, parts in enumerate(split):
        for place, word in enumerate(parts if len(parts) < 6 else ()):
            others = _others(parts, place)
            for first, first_word in firsts.get(others, [])[:4]:
                about = {*parts, *split[first]} - {word, first_word}
                rank = _rank(first_word, word, about, {first, second} == {0, 1})
                if rank and first != second and (second, first) not in ranked.get(rank, []):
                    ranked.setdefault(rank, []).append((first, second))
    return ranked[min(ranked)] if ranked else []


def _others(parts: tuple[str, ...], place: int) -> tuple[str, ...]:
    return tuple(word for at, word in enumerate(parts) if at != place and word not in _PLAIN)


def _rank(first: str, second: str, about: set[str], leading: bool) -> int | None:
    """The lower the clearer. `about` has the names' other words; `leading` means columns 0, 1."""
    if about & _MEASURES:
        return None
    if first in _FIRST and second in _SECOND and first != second:
        if first in _SURE_FIRST and second in _SURE_SECOND and about <= _PLAIN:
            return 1 + (first == "from") + 2 * ("name" in about)
        return 5 if leading or about <= _NODES else 7
    if _MARKS.get(first) == second:
        if about & _NODES or (not about and first in "ui"):
            return 5 + ("name" in about)
        return 7 if leading else None
    return None


def surely_header(names: Sequence[str]) -> bool:
    """Whether these name the endpoints in words that hardly any node would have as its id."""
    if not _END_WORD.search("\n".join(names).lower()):  # spares rows of data the closer look
        return False
    ends = _FIRST | _SECOND
    return any(
        set(words(names[column])) & ends and set(words(names[column])) <= ends | _NODES
        for pair in named_pairs(names)
        for column in pair
    )


def about_nodes(names: Sequence[str]) -> bool:
    """Whether each has a word for a node, or is a lone letter such as `u`."""
    return all(len(name) == 1 or _NODES.intersection(words(name)) for name in names)


def generic(names: Sequence[str]) -> bool:
    """Whether these are words for kinds of node, such as `person` and `friend`."""
    return all(words(name) and set(words(name)) <= _NODES for name in names)


def find_column(wanted: str | int, names: Sequence[str] | None) -> int | None:
    """A position, or a name: as written, or else in any case and spacing."""
    if isinstance(wanted, int):
        return wanted
    names = names or ()
    if wanted in names:
        return names.index(wanted)
    return next((at for at, name in enumerate(names) if words(name) == words(wanted) != ()), None)


def require_column(wanted: str | int, names: Sequence[str] | None, width: int, option: str) -> int:
    column = find_column(wanted, names)
    if column is not None and 0 <= column < width:
        return column
    has = f"its columns are {listed(names, 12)}" if names else f"it has {width} and no header"
    counted = ", counting from 0" if isinstance(wanted, int) else ""
    raise Unreadable(f"{option} names the column {quoted(wanted)}{counted}, but {has}")


def endpoint_columns(
    names: Sequence[str] | None,
    width: int,
    given: tuple[str | int, str | int] | None,
    notes: list[str],
    spare: Collection[int] = (),
) -> tuple[int, int]:
    """As given, or as the header names them, or else the first two that are not `spare`."""
    if given:
        first, second = (require_column(wanted, names, width, "--columns") for wanted in given)
        if first == second:
            raise Unreadable("--columns names the same column twice")
        return first, second
    free = [column for column in range(len(spare) + 2) if column not in spare]
    if not names or len(names) <= free[1]:
        return free[0], free[1]
    pairs = named_pairs(names)
    if pairs:
        if len(pairs) > 1 and set(pairs[0]) != {0, 1}:
            choices = listed((f"{names[a]},{names[b]}" for a, b in pairs), 4)
            raise Unreadable(f"the endpoints could be {choices}; choose with --columns")
        return pairs[0]
    rest = [
        at for at, name in enumerate(names) if words(name) not in _ROW_NUMBERS and at not in spare
    ]
    first, second = rest[:2] if len(rest) >= 2 else free[:2]
    taken = [words(name) for name in (names[first], names[second])]
    if MEASURE_NAMES.union((word,) for word in _TIMES if word != "t").intersection(taken):
        raise Unreadable(f"its columns are {listed(names)}; name the two endpoints with --columns")
    if len(rest) > 2 and taken[0][-1] in ("id", "index") and taken[1][-1] != taken[0][-1]:
        chosen = listed([names[first], names[second]])
        notes.append(f"took the first columns ({chosen}) as endpoints; --columns names others")
    return first, second


def time_column(names: Sequence[str]) -> int | None:
    """The column that is named for a time, alone or else among other words."""
    split = [words(name) for name in names]
    alone = (split.index((word,)) for word in _TIMES if (word,) in split)
    among = (column for column, parts in enumerate(split) if set(parts) & set(_CLEAR_TIMES))
    return next(alone, next(among, None))


def known_time_column(wanted: str | int | None, names: Sequence[str] | None) -> int | None:
    """As given or as named, before the endpoints are chosen among the other columns."""
    if wanted is not None:
        return find_column(wanted, names)
    ends = {column for pair in named_pairs(names or ()) for column in pair}
    return time_column(["" if at in ends else name for at, name in enumerate(names or ())])


def has_weights(names: Sequence[str]) -> bool:
    return any({"weight", "weights", "value", "score"} & set(words(name)) for name in names)
