"""Results as people see them: table cells, and HTML for notebooks. All text is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rwt.comparison import Comparison
    from rwt.signatures import Signature

CURVE_COLOURS = "#0072b2", "#d55e00", "#009e73"
# These classes keep a notebook from typesetting whatever lies between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


def html_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], caption: str | None = None
) -> str:
    """A table in which every cell is text.

    >>> "<td>&lt;b&gt;</td><td>1,200</td>" in html_table(["name", "edges"], [["<b>", 1200]])
    True
    """
    title = f"<caption>{escape(caption)}</caption>" if caption else ""
    head = f"<thead>{_row('th', header)}</thead>" if len(header) else ""
    body = "".join(_row("td", row) for row in rows)
    return f'<table class="{_NO_MATHS}">{title}{head}<tbody>{body}</tbody></table>'


def signature_html(signature: "Signature") -> str:
    """The cooling curves, drawn and listed."""
    caption = (
        f"Termination rates, method {signature.method}: {signature.n_nodes:,} nodes, "
        f"{signature.n_edges:,} edges, {signature.runs:,} runs"
    )
    return f"<div>{_sketch(signature)}{html_table(*rates_table(signature), caption)}</div>"


def rates_table(signature: "Signature") -> tuple[list[str], Iterable[Sequence[Any]]]:
    """A header, and a row for each iteration."""
    header = ["iteration", *(f"threshold {threshold:.4g}" for threshold in signature.thresholds)]
    columns = [
        [f"{rate:.4f} +/- {error:.4f}" for rate, error in zip(rates, spread, strict=True)]
        for rates, spread in zip(signature.rates, signature.spread, strict=True)
    ]
    return header, zip(range(1, signature.options.iterations + 1), *columns, strict=True)


def comparison_html(comparison: "Comparison") -> str:
    """The verdict with its reason, and the figures behind it."""
    verdict = "Similar" if comparison.similar else "Not similar"
    names = "score", "noise", "alpha", "node_ratio", "edge_ratio", "method"
    return html_table(
        [name.replace("_", " ") for name in names],
        [[getattr(comparison, name) for name in names]],
        f"{verdict}: {comparison.reason}",
    )


def _sketch(signature: "Signature") -> str:
    """The curves as a small SVG, so that a signature shows without matplotlib."""
    step = 200 / max(signature.options.iterations - 1, 1)
    shapes = [
        '<path d="M20 5V105H220" fill="none" stroke="#888"/>',
        '<text x="8" y="12" fill="#888">1</text><text x="8" y="106" fill="#888">0</text>',
    ]
    for curve, rates in enumerate(signature.rates):
        colour, threshold = CURVE_COLOURS[curve], signature.thresholds[curve]
        points = " ".join(f"{20 + i * step:.1f},{105 - 100 * y:.1f}" for i, y in enumerate(rates))
        shapes += [
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<text x="230" y="{60 - 16 * curve}" fill="{colour}">threshold {threshold:.4g}</text>',
        ]
    return f'<svg width="340" height="110" font-size="12" role="img">{"".join(shapes)}</svg>'


def _row(tag: str, cells: Sequence[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell_text(cell))}</{tag}>" for cell in cells) + "</tr>"


def cell_text(value: Any) -> str:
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
