"""What all pictures share. No figure touches pyplot, so none leaks or opens a window."""

import io
import warnings
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Literal, TypedDict

from rwt.display import printable
from rwt.errors import MissingExtraError, OptionError
from rwt.files import PICTURE, StrPath, atomic_write

try:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure
except ImportError as error:
    raise MissingExtraError("matplotlib", "plot") from error

FORMATS = "png", "svg", "pdf"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, GREEN, PINK, ORANGE, SKY, BLACK = COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222",
)  # fmt: skip
GREY = "#777777"
_TextStyle = TypedDict("_TextStyle", {"parse_math": bool, "usetex": bool})  # noqa: UP013
AS_TEXT = _TextStyle(parse_math=False, usetex=False)
"""For any text that holds a user's name, where `$` must not start a formula."""
MAX_LABEL = 40
_KEPT_CHARACTERS = 6  # of what all names share, beside where they differ
_DOTS_PER_INCH = 120


class NotebookFigure(Figure):
    """A bare Figure shows in a notebook only after pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        return _render(self, "png")


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches."""
    return NotebookFigure(figsize=(width, height), layout="constrained", facecolor="white")


def tidy(axes: Axes) -> None:
    """A light frame and grid."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8", linewidth=0.8)
    axes.set_axisbelow(True)


def labels(names: Sequence[object], most: int = MAX_LABEL) -> list[str]:
    """Each name on one line. Long ones lose the ends that all share, and then their middles."""
    texts = [printable(str(name)) for name in names]
    for way in (1, -1):
        alike = takewhile(
            lambda each: len(set(each)) == 1, zip(*(t[::way] for t in texts), strict=False)
        )
        shared = len(list(alike)) - _KEPT_CHARACTERS
        if shared > 1 and len(texts) > 1 and max(map(len, texts)) > most:
            texts = [f"…{text[::way][shared:]}"[::way] for text in texts]
    half = most // 2
    return [text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}" for text in texts]


def add_legend(
    figure: Figure,
    handles: Sequence[Artist],
    names: Sequence[str],
    loc: Literal["outside right center"],
) -> None:
    """A legend that shows the names as they are."""
    # Names go in afterwards, since matplotlib drops any that starts with an underscore.
    legend = figure.legend(handles, ["name"] * len(handles), frameon=False, loc=loc)
    for text, name in zip(legend.get_texts(), labels(names), strict=True):
        text.set(text=name, **AS_TEXT)


def picture_format(path: StrPath) -> str:
    """The format that a path's suffix asks for. Call it early, to refuse before long work."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise OptionError(f"Can't draw {path}: a picture's name ends in .png, .svg or .pdf.")
    return suffix


def save_figure(figure: Figure, path: StrPath) -> None:
    """Write PNG, SVG or PDF, as the suffix says, atomically."""
    picture = _render(figure, picture_format(path))
    with atomic_write(path, PICTURE) as file:
        file.write(picture)


def _render(figure: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The picture itself shows a box for a character that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        figure.savefig(buffer, format=suffix, dpi=_DOTS_PER_INCH)
    return buffer.getvalue()
