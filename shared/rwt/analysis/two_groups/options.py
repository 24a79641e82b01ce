"""The options of the group tests, declared once for Python and the command line."""

from typing import Annotated, Literal

from msgspec import Meta

from rwt.options import Options

MAX_PERMUTATIONS = 1_000_000


class DesignOptions(Options, frozen=True):
    """Which graphs form the groups, and which may trade places in a permutation."""

    permutations: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_PERMUTATIONS)] | None,
        Meta(description="Splits to draw (9,999, or 999 above 1,000 graphs)."),
    ] = None
    paired: Annotated[
        bool, Meta(description="Pair the two groups' graphs by name, or else in order.")
    ] = False
    participants: Annotated[
        str | None, Meta(description="A table whose first column names the graphs.")
    ] = None
    group: Annotated[
        str | None,
        Meta(description="The table's column of groups: COLUMN, or COLUMN=FIRST,SECOND."),
    ] = None
    pair: Annotated[
        str | None, Meta(description="The table's column that pairs graphs, such as subject.")
    ] = None
    strata: Annotated[
        str | None, Meta(description="The table's columns to control for, such as site,sex.")
    ] = None


class NullOptions(Options, frozen=True):
    null: Annotated[
        Literal["degrees"] | None,
        Meta(description="Hold one graph against shuffles of it that keep every degree."),
    ] = None
    shuffles: Annotated[
        Annotated[int, Meta(ge=2, le=10_000)] | None,
        Meta(description="Shuffles to make (99, or 39 above 50,000 edges)."),
    ] = None
