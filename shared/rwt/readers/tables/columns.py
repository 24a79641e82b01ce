"""What the names of columns say."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, permutations

from rwt.readers.problems import Unreadable, listed, quoted


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that mean an end of an edge on their own; the first of them mean nothing else.
_SURE = _vocabulary("source src from"), _vocabulary("target tgt trg dst dest destination to")
_FIRST = _SURE[0] | _vocabulary(
    "origin orig sender tail head follower citing parent ego subject regulator tf caller "
    "winner lender payer buyer mentor predator bait "
    "von quelle absender origen origem origine expéditeur источник 源"
)
_SECOND = _SURE[1] | _vocabulary(
    "resp sink receiver recipient head tail followee followed cited child alter object callee "
    "loser borrower payee seller mentee prey "
    "nach ziel empfänger destino destinazione destinataire cible цель 目标"
)
# Pairs of marks that tell two ends apart, such as `gene1` and `gene2`.
_MARKS = {"1": "2", "a": "b", "start": "end", "u": "v", "i": "j", "x": "y", "s": "o", "h": "t"}
IDS = _vocabulary("id node vertex index idx name")
KINDS = _vocabulary(
    "account actor airport author character city company country customer employee entity gene "
    "interactor item member movie page paper person player product protein station student "
    "symbol team user word"
)
ROLES = _FIRST | _SECOND | _vocabulary("friend manager neighbor neighbour")
NODES = IDS | KINDS | ROLES
_ENDS = ROLES.union(*_MARKS.items())
_CLEAR_TIMES = ("time", "timestamp", "datetime", "date", "created")
_TIMES = (*_CLEAR_TIMES, "ts", "t", "day", "when", "year")
_MEASURES = _vocabulary("weight valid smiles score count port type lat lon lng") | {*_TIMES} - {"t"}
_RUN_TOGETHER = re.compile(
    r"^(src|dst|(from|to|source|target)(?=node|id$))|node(?=id$|[ab]$)|(?<=..)(?=id$)(?<!val)"
)


@lru_cache(maxsize=1024)
def words(name: str) -> tuple[str, ...]:
    """A name in any case and spacing.

    >>> words("#FromNodeId"), words("id_1"), words("srcip")
    (('from', 'node', 'id'), ('id', '1'), ('src', 'ip'))
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:999]))
    spaced = re.sub(r"(?<=orig_|resp_)p$", "port", spaced)  # as Zeek shortens it
    return tuple(re.findall(r"[^\W\d_]+|\d+", _RUN_TOGETHER.sub(r"\g<0> ", spaced.lower())))


def named_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs of columns whose names say most clearly that they are the endpoints."""
    return _named_pairs(tuple(names))


@lru_cache(maxsize=256)
def _named_pairs(names: tuple[str, ...]) -> list[tuple[int, int]]:
    # The two names differ in one word, leaving aside those such as `id`.
    alike: dict[frozenset[str], list[tuple[int, str, frozenset[str]]]] = {}
    for at, name in enumerate(map(frozenset, map(words, names))):
        for word in sorted(name & _ENDS) if len(name) < 6 and _MEASURES.isdisjoint(name) else ():
            alike.setdefault(name - {word} - IDS, []).append((at, word, name - {word}))
    ranked: dict[int, list[tuple[int, int]]] = {}
    for group in alike.values():
        for (a, first, ours), (b, second, theirs) in permutations(group[:8], 2):
            rank = _rank(first, second, ours | theirs, a + b == 1)
            if rank and (b, a) not in ranked.setdefault(rank, []):
                ranked[rank].append((a, b))
    return sorted(ranked[min(ranked)]) if ranked else []


def _rank(first: str, second: str, about: frozenset[str], leading: bool) -> int | None:
    """The lower the clearer. `about` has the names' other words; `leading` means columns 0, 1."""
    if first in _SURE[0] and second in _SURE[1] and about <= IDS:
        return 1 + (first == "from") + 2 * ("name" in about)
    if first in _FIRST and second in _SECOND and first != second:
        return 5 if leading or about <= NODES else 6 if "id" in about else 7
    if _MARKS.get(first) != second:
        return None
    if about & NODES or (not about and first in "uish"):
        return 5 + ("name" in about) + (not about <= NODES)
    return 7 if leading else None


def names_endpoints(names: Sequence[str]) -> bool:
    """Whether these name the endpoints in words that hardly any node would have as its id."""
    worded = (name for name in names[:99] if name[:1] not in "-0123456789")
    if ROLES.isdisjoint(chain.from_iterable(map(words, worded))):
        return False
    parts = [set(words(names[at])) for pair in named_pairs(names) for at in pair]
    return any(name & ROLES and name <= NODES for name in parts)


def about_nodes(names: Sequence[str]) -> bool:
    """Whether each has a word for a node, or no word at all, as `u` and `_c0` have none."""
    return all(NODES & {*name} or all(len(w) < 2 for w in name) for name in map(words, names))


def names_a_measure(name: str) -> bool:
    return len(words(name)) == 1 and words(name)[0] in _MEASURES


def time_column(names: Sequence[str]) -> int | None:
    """The column that is named for a time, alone or else among other words."""
    split = [words(name) for name in names]
    alone = (split.index((word,)) for word in _TIMES if (word,) in split)
    among = (column for column, parts in enumerate(split) if set(parts) & set(_CLEAR_TIMES))
    return next(alone, next(among, None))


def find_column(wanted: object, names: Sequence[str]) -> int | None:
    """A position, or a name: as written, or else in any case and spacing."""
    if not isinstance(wanted, str):
        return wanted if type(wanted) is int and 0 <= wanted < len(names) else None
    if wanted in names:
        return names.index(wanted)
    return next((at for at, name in enumerate(names) if words(name) == words(wanted) != ()), None)


def has_names(row: Sequence[str], columns: Sequence[str | int] | None) -> bool:
    """Whether the option `columns` gives names, and the row has them all."""
    found = [find_column(name, row) for name in columns or () if isinstance(name, str)]
    return bool(found) and None not in found


def require_column(wanted: str | int, names: Sequence[str], option: str) -> int:
    if (column := find_column(wanted, names)) is not None:
        return column
    has = f"its columns are {listed(names, 12)}" if any(names) else f"it has {len(names)}, unnamed"
    counted = ", counting from 0" if isinstance(wanted, int) else ""
    raise Unreadable(f"{option} names the column {quoted(wanted)}{counted}, but {has}")
