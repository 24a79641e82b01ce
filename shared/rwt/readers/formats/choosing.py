"""The one rule for a file with several sheets or variables."""

from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.streams.open_file import OpenFile


def chosen_member(source: OpenFile, kind: str, names: list[str], likely: list[str]) -> str:
    """The one that the user names, or the only one, or the only one that is `likely` the graph."""
    wanted = source.options.member
    if wanted is not None and wanted not in names:
        raise Unreadable(f"it has no {kind} {quoted(wanted)}, only {listed(names)}")
    choices = [wanted] if wanted is not None else likely or names
    if len(choices) > 1:
        raise Unreadable(f"the graph could be the {kind} {listed(choices)}; choose with --member")
    if wanted is None and (others := [name for name in names if name != choices[0]]):
        source.notes.append(f"read the {kind} {quoted(choices[0])}, and not {listed(others)}")
    source.member = choices[0]
    return choices[0]
