"""The table of formats. Each module has a `read(source)`, and is imported only when needed."""

import re
from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from rwt.errors import OptionError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges
from rwt.readers.problems import Unreadable
from rwt.readers.streams.archives import PACKED_SUFFIX, is_npz
from rwt.readers.streams.open_file import SNIFF_BYTES, OpenFile


class Format(NamedTuple):
    module: str
    suffixes: str = ""
    magic: bytes | None = None
    """The first bytes of a binary format."""
    opening: str | None = None
    """A pattern for the start of the text, after any comments. It outranks the suffix."""


_XML = r"(<[?!].*)?<(\w+:)?"
FORMATS = {
    "edges": Format("table", ".edges .edgelist"),
    "matrix": Format("matrix"),
    "adjlist": Format("adjlist", ".adjlist .adj"),
    "sif": Format("sif", ".sif"),
    "mtx": Format("matrix_market", ".mtx .mm"),
    "metis": Format("metis", ".graph .metis"),
    "dimacs": Format(
        "dimacs",
        ".col .clq .dimacs .gr",
        opening=r"(c[^\n]*\n\s*)*+p\s+(edges?|col|sp|max|min|asn|tw|td|ds)[ \t]+\d+[ \t]+\d",
    ),
    "pajek": Format("pajek", ".net .paj .pajek", opening=r"(?i)\*(vertices|network)\b"),
    "gml": Format("gml", ".gml", opening=r"(\w+[ \t]+(\"[^\"]*\"|\S+)\s+){0,9}graph\s*\["),
    "graphml": Format("markup", ".graphml .xml", opening=_XML + r"graphml[\s>]"),
    "gexf": Format("markup", ".gexf", opening=_XML + r"gexf[\s>]"),
    "json": Format("node_link", ".json .cyjs", opening=r'(\[\s*)?\{\s*"[^"]*"\s*:|\[\s*\['),
    "graph6": Format("graph6", ".g6 .s6 .graph6 .sparse6", opening=r">>(graph|sparse)6<<"),
    "parquet": Format("parquet", ".parquet .pq", magic=b"PAR1"),
    "npz": Format("npz", ".npz .npy", magic=b"\x93NUMPY"),
    "rwtg": Format("binary", ".rwtg", magic=b"\x89RWTG"),
}

_NOT_READ = {
    r"(?i)(/\*.*?\*/\s*|//[^\n]*\n\s*)*+(strict\s+)?(di)?graph\b[^\n{]*\s*\{(?!['}])": "in DOT",
    r"(?i)<(!doctype html|html|head|body)[\s>]": "a web page",
    r"version https://git-lfs": "a Git LFS pointer",
    r"(?i)nodedef>": "in GDF",
    r"(?i)\*node (data|properties)": "in VNA",
    r"(?i)dl[\s,]+(n|nr)\s*=": "in UCINET's DL",
    r"\(tlp ": "in Tulip's format",
    r"LEDA\.GRAPH": "in LEDA's format",
    r"@nodes\s*\n": "in LEMON's format",
}
# These would pass for edge lists.
_SUFFIXES_NOT_READ = {".lgl": "in LGL", ".tgf": "in TGF"}
_COMMENTS = re.compile(r"(\s*[#%][^\n]*\n)*+\s*")


def format_of_name(name: str) -> str | None:
    suffix = PurePath(PACKED_SUFFIX.sub("", name)).suffix.lower()
    return next((key for key, entry in FORMATS.items() if suffix in entry.suffixes.split()), None)


def is_graph_name(name: str) -> bool:
    """Whether a file stands out among others as the graph."""
    return bool(format_of_name(name) or re.search(r"^out\.|edge|links", name, re.IGNORECASE))


def given_format(options: ReadOptions) -> str | None:
    """`bipartite` says what the nodes are, and leaves the format to be found."""
    if options.format is None or options.format == "bipartite":
        return None
    name = options.format
    if name not in FORMATS:
        known = ", ".join(FORMATS)
        raise OptionError(f"Bad format {options.format!r}: expected {known} or bipartite.")
    return name


def detect(source: OpenFile) -> str:
    """The format as given, or else by the content, or else by the suffix."""
    if given := given_format(source.options):
        return given
    for name, entry in FORMATS.items():
        if entry.magic and source.start.startswith(entry.magic):
            return name
    if is_npz(source.start):
        return "npz"
    if source.start.startswith(b"SQLite") and b"RWTC" in source.start[:100]:
        raise Unreadable("it is a collection, which `rwt search`, `matrix` and `cluster` read")
    if source.start[257:262] == b"ustar":
        raise Unreadable("it is a tar archive; unpack the file to read")
    head = source.head[: 4 * SNIFF_BYTES].decode(errors="ignore")
    head = head.replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r"(?i)\s*%+\s*MatrixMarket", head):
        return "mtx"
    if re.match(r"#.*\n# GMT .*\n#", head):  # networkx's stamp
        return "adjlist"
    text = _COMMENTS.sub("", head, count=1)
    for name, entry in FORMATS.items():
        if entry.opening and re.match(entry.opening, text, re.DOTALL):
            return name
    matching = (what for pattern, what in _NOT_READ.items() if re.match(pattern, text, re.DOTALL))
    if what := next(matching, _SUFFIXES_NOT_READ.get(source.suffix)):
        raise Unreadable(f"it is {what}, which rwt doesn't read; export GraphML or an edge list")
    by_name = format_of_name(source.name)
    # People save edge lists under these suffixes too.
    if by_name in ("pajek", "dimacs") and not re.match(r"\*|[cp]\s", text):
        return "edges"
    return by_name or "edges"


def read(source: OpenFile, name: str) -> Edges | Graph:
    found: Edges | Graph = import_module(f"{__name__}.{FORMATS[name].module}").read(source)
    return found
