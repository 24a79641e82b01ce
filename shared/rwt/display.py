"""Results as people see them: table cells, and HTML for notebooks. All text is escaped."""

from collections.abc import Collection, Iterable, Sequence
from html import escape
from itertools import islice
from numbers import Integral, Real
from typing import ClassVar, cast

import msgspec

Row = Sequence[object]
Table = tuple[Sequence[str], Iterable[Row]]
"""A header, which may be empty, and the rows."""

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222"
# These classes keep a notebook from typesetting whatever lies between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"
_NOTEBOOK_ROWS = 50


class Result:
    """A mixin for a struct, a dataclass or a list, from which each form of a result follows.

    Terminals and notebooks show `summary` and `tables`. CSV has `header` and `rows`.
    """

    __slots__ = ()
    header: ClassVar[Sequence[str]] = ()

    def summary(self) -> str:
        """The result in one line, or nothing."""
        return ""

    def rows(self) -> Iterable[Row]:
        """The rows under `header`."""
        raise NotImplementedError

    def tables(self) -> Iterable[Table]:
        """The tables for people."""
        return [(self.header, self.rows())]

    def to_dict(self) -> dict[str, object]:
        """The JSON form."""
        return cast("dict[str, object]", msgspec.to_builtins(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.summary()})"

    def _repr_html_(self) -> str:
        html, caption = "", self.summary()
        for header, rows in self.tables():
            first = list(islice(rows, _NOTEBOOK_ROWS + 1))
            if len(first) > _NOTEBOOK_ROWS:
                caption += f" (the first {_NOTEBOOK_ROWS} rows)"
            html, caption = html + html_table(header, first[:_NOTEBOOK_ROWS], caption), ""
        return html or f"<p>{escape(caption)}</p>"


def html_table(header: Sequence[str], rows: Iterable[Row], caption: str | None = None) -> str:
    """A table in which every cell is text.

    >>> "<td>&lt;b&gt;</td><td>1,200</td>" in html_table(["name", "edges"], [["<b>", 1200]])
    True
    """
    title = f"<caption>{escape(caption)}</caption>" if caption else ""
    head = f"<thead>{_row('th', header)}</thead>" if len(header) else ""
    body = "".join(_row("td", row) for row in rows)
    return f'<table class="{_NO_MATHS}">{title}{head}<tbody>{body}</tbody></table>'


def sketch(curves: Sequence[tuple[str, Collection[float]]]) -> str:
    """Titled curves from -1 to 1 as a small SVG, so that a signature shows without matplotlib."""
    low = -1 if any(min(values) < -0.05 for _, values in curves) else 0
    shapes = [
        '<path d="M20 5V105H220" fill="none" stroke="#888"/>',
        f'<text x="8" y="12" fill="#888">1</text><text x="4" y="106" fill="#888">{low}</text>',
    ]
    for number, (title, values) in enumerate(curves):
        colour, width = COLOURS[number], 200 / max(len(values) - 1, 1)
        heights = (105 - 100 * (value - low) / (1 - low) for value in values)
        points = " ".join(f"{20 + i * width:.1f},{y:.1f}" for i, y in enumerate(heights))
        shapes += [
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<text x="230" y="{24 + 16 * number}" fill="{colour}">{escape(title)}</text>',
        ]
    return f'<svg width="340" height="110" font-size="12" role="img">{"".join(shapes)}</svg>'


def _row(tag: str, cells: Row) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell_text(cell))}</{tag}>" for cell in cells) + "</tr>"


def cell_text(value: object) -> str:
    """A value as a table shows it to people."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return f"{float(value):.4f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value)) or "-"
    return str(value)


def printable(text: str) -> str:
    """Control characters are spelled out, so that a name can't drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
