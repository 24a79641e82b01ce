"""What all pictures share. No figure touches pyplot, so none leaks or opens a window."""

import io
import warnings
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import Path

from rwt.display import COLOURS, printable
from rwt.errors import MissingExtraError, OptionError
from rwt.files import PICTURE, StrPath, atomic_write

try:
    from matplotlib import rc_context
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure
except ImportError as error:
    raise MissingExtraError("matplotlib", "plot") from error

_KEPT_CHARACTERS = 6  # of what all names share, beside where they differ
styled = rc_context(
    {
        "text.parse_math": False,  # a `$` in a user's name starts no formula
        "text.usetex": False,
        "axes.prop_cycle": f"cycler(color={COLOURS})",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
    }
)
"""The decorator of each function that makes a figure."""


class NotebookFigure(Figure):
    """A bare Figure shows in a notebook only after pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        return _render(self, "png")


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches."""
    return NotebookFigure(figsize=(width, height), layout="constrained", facecolor="white")


def labels(names: Sequence[object], most: int = 40) -> list[str]:
    """Each name on one line. Long ones lose the ends that all share, and then their middles."""
    texts = [printable(str(name)) for name in names]
    for way in (1, -1):
        alike = commonprefix([text[::way] for text in texts])  # noqa: RUF071 - these are no paths
        shared = len(alike) - _KEPT_CHARACTERS
        if shared > 1 and len(texts) > 1 and max(map(len, texts)) > most:
            texts = [f"…{text[::way][shared:]}"[::way] for text in texts]
    half = most // 2
    return [text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}" for text in texts]


def picture_format(path: StrPath) -> str:
    """The format that a path's suffix asks for. Call it early, to refuse before long work."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "svg", "pdf"):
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
        figure.savefig(buffer, format=suffix, dpi=120)
    return buffer.getvalue()
