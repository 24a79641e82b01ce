"""The options of the paper's experiments, declared once for Python and the command line."""

from typing import Annotated

from msgspec import Meta

from rwt.options import Options


class PaperOptions(Options, frozen=True):
    repeats: Annotated[
        int, Meta(ge=1, le=1_000, description="Pairs of graphs behind each score.")
    ] = 16
    seed: Annotated[int, Meta(ge=0, description="Fixes the graphs and the walks.")] = 0
