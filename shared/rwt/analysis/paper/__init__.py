"""The experiments of the paper that defines the method, and their options."""

from typing import Annotated

from msgspec import Meta

from rwt.options import Options


class PaperOptions(Options, frozen=True):
    repeats: Annotated[int, Meta(ge=1, le=1_000, description="Pairs of graphs for a score.")] = 16
    seed: Annotated[int, Meta(ge=0, description="Fixes the graphs and the walks.")] = 0
