"""N-Triples and N-Quads: an arc from each subject to its object. A literal is a node too."""

import pyoxigraph

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import Numbering
from rwt.readers.problems import Empty, Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.values import Fields


def read(source: OpenFile) -> Edges:
    ids, line = Numbering(), 0
    for block in source.blocks():
        # Real dumps hold addresses that the standard forbids, such as those with spaces.
        quads = pyoxigraph.parse(block, pyoxigraph.RdfFormat.N_QUADS, lenient=True)
        try:
            terms = [str(term) for quad in quads for term in (quad.subject, quad.object)]
        except SyntaxError as error:
            cause = f"it is cut short or isn't N-Triples ({error.msg.partition(': ')[2][:80]})"
            raise Unreadable(cause, line + (error.lineno or 1)) from error
        ids.add(Fields.of(terms))
        line += block.count(b"\n") or block.count(b"\r")
    if not ids.size:
        raise Empty("it has no triples")
    edges = ids.edges(lambda terms: [term[1:-1] if term[0] == "<" else term for term in terms])
    edges.directed = True
    return edges
