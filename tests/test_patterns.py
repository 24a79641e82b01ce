"""Regular expressions that every supported Python matches alike."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_group_has_a_possessive_quantifier():
    """Python before 3.11.5, as in Debian 12, matches those wrongly. `(?>(...)*)` does the same."""
    found = [
        f"{path.relative_to(ROOT)}:{number}"
        for folder in ("shared", "producer", "workers")
        for path in (ROOT / folder).rglob("*.py")
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if re.search(r"(?<!\\)\)([*+?]|\{[\d,]*\})\+", line)
    ]
    assert found == []
