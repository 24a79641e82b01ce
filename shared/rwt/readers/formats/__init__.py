"""The table of formats. A format's module is imported only when needed."""

import os
import re
from importlib import import_module
from typing import NamedTuple

from rwt.errors import OptionError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges
from rwt.readers.formats.refusals import first_match, refuse_binary, refuse_text
from rwt.readers.problems import Unreadable
from rwt.readers.streams.archives import PACKED_SUFFIX, ZIP_STARTS, is_npz
from rwt.readers.streams.open_file import SNIFF_BYTES, OpenFile


class Format(NamedTuple):
    reader: str
    """A module, with the name of its function after a colon if that isn't `read`."""
    suffixes: str = ""
    magic: str | None = None
    """A pattern for the first bytes of a binary format."""
    opening: str | None = None
    """A pattern for the start of the text, after any comments. It outranks the suffix."""


TABLE_FORMATS = ("edges", "matrix", "adjlist")
_XML = r"(<[?!].*)?<(\w+:)?"
_JSON_VALUE = r'(-?[\d.eE+-]+|"[^"]*"|true|false|null)'
_JSON = rf'(\[\s*)?\{{\s*"[^"]*"\s*:|\[\s*\[[\s\[]*({_JSON_VALUE}\s*[,\]]|\])'
FORMATS = {
    "edges": Format("table", ".edges .edgelist"),
    "matrix": Format("table"),
    "adjlist": Format(
        "adjlist",
        ".adjlist .adj",
        opening=r'(?>([^\s,;{\["]+:([ \t,][^\n]*)?\n\s*){2,99})(\Z|\S+:(\s|\Z)|\S*\Z)',  # a: b c
    ),
    "sif": Format("adjlist:read_sif", ".sif"),
    "mtx": Format("numbered:read_matrix_market", ".mtx .mm"),
    "metis": Format("numbered:read_metis", ".graph .metis"),
    "dimacs": Format(
        "numbered:read_dimacs",
        ".col .clq .dimacs .gr",
        opening=r"(?>(c[^\n]*\n\s*)*)p\s+(edges?|col|sp|max|min|asn|tw|td|ds)[ \t]+\d+[ \t]+\d",
    ),
    "pajek": Format("pajek", ".net .paj .pajek", opening=r"(?i)\*(vertices|network)\b"),
    "gml": Format("gml", ".gml", opening=r"(\w+[ \t]+(\"[^\"]*\"|[^\s{]+)\s+){0,9}graph\s*\["),
    "graphml": Format("markup", ".graphml .xml", opening=_XML + r"graphml[\s>]"),
    "gexf": Format("markup", ".gexf", opening=_XML + r"gexf[\s>]"),
    "jsonl": Format(
        "json_edges:read_lines",
        ".jsonl .ndjson",
        opening=rf"(?={_JSON})[^\n]*[\]}}][ \t]*\n\s*[\[{{]"
        rf"|\[{_JSON_VALUE},\s*{_JSON_VALUE}(,[^\n\]]*)?\]\n\[",
    ),
    "json": Format("json_edges", ".json .cyjs", opening=_JSON),
    "dot": Format(
        "dot",
        ".dot .gv",
        opening=r"(?i)(?>(/\*.*?\*/\s*|(//|#)[^\n]*\n\s*)*)"
        r"(strict\s+)?(di)?graph\b[^\n{]*\s*\{(?!')",
    ),
    "ntriples": Format(
        "rdf", ".nt .nq .ttl", opening=r'(<\w+:[^>\n]*>|_:\S+)\s+<[^>\n]*>\s+[<"_][^\n]*\.\s*\n'
    ),
    "excel": Format("workbook", ".xlsx .xlsm .xlsb .xls .ods", magic="\xd0\xcf\x11\xe0"),
    "matlab": Format(
        "array_files:read_matlab",
        ".mat",
        magic=r"MATLAB \d\.\d MAT-file|.{124}(\0[\x01\x02]IM|[\x01\x02]\0MI)",
    ),
    "graph6": Format("graph6", ".g6 .s6 .graph6 .sparse6", opening=r">>(graph|sparse)6<<"),
    "parquet": Format("parquet", ".parquet .pq", magic="PAR1"),
    "npz": Format("array_files:read_numpy", ".npz .npy", magic="\x93NUMPY"),
    "rwtg": Format("binary", ".rwtg", magic="\x89RWTG"),
}
_EXTRA_PACKAGES = {"dot": "pygraphviz>=2.0,<2.1", "ntriples": "pyoxigraph", "matlab": "h5py"}

_BY_SUFFIX = {suffix: name for name, entry in FORMATS.items() for suffix in entry.suffixes.split()}
_by_magic = first_match({f.magic: name for name, f in FORMATS.items() if f.magic}, re.DOTALL)
_by_opening = first_match({f.opening: name for name, f in FORMATS.items() if f.opening}, re.DOTALL)
_XML_ENCODING = re.compile(rb"""(?i)\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf|ucs)([\w.-]{1,40})""")
_COMMENTS = re.compile(r"(?>(\s*[#%][^\n]*\n)*)\s*")


def format_of_name(name: str) -> str | None:
    return _BY_SUFFIX.get(os.path.splitext(PACKED_SUFFIX.sub("", name))[1].lower())  # noqa: PTH122 - quicker


def is_graph_name(name: str) -> bool:
    """Whether a file stands out among others as the graph."""
    by_suffix = format_of_name(name) not in (None, "excel", "matlab")  # which may hold anything
    return by_suffix or bool(re.search(r"^out\.|edge|links", name, re.IGNORECASE))


def given_format(options: ReadOptions) -> str | None:
    """`bipartite` says what the nodes are, and leaves the format to be found."""
    if options.format is None or options.format == "bipartite":
        return None
    if options.format not in FORMATS:
        known = ", ".join(FORMATS)
        raise OptionError(f"Bad format {options.format!r}: expected {known} or bipartite.")
    return options.format


def detect(source: OpenFile) -> str:
    """The format as given, or else by the content, or else by the suffix."""
    given, by_name = given_format(source.options), format_of_name(source.name)
    container = _binary_format(source.start, by_name)
    # The format of a table holds for the table within a file, too.
    if container and (not given or given in TABLE_FORMATS):
        return container
    _adopt_declared_encoding(source)
    if given:
        return "json" if (given, by_name) == ("matrix", "json") else given
    refuse_binary(source.start, source.suffix)
    head = source.head[: 4 * SNIFF_BYTES].decode(errors="ignore")
    head = head.replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r"(?i)\s*%+\s*MatrixMarket", head):
        return "mtx"
    if re.match(r"#.*\n# GMT .*\n#", head):  # networkx's stamp
        return "adjlist"
    text = _COMMENTS.sub("", head, count=1)
    refuse_text(head.lstrip(), text)
    if by_name == "graph6":  # whose letters may be brackets
        return by_name
    if name := _by_opening(text):
        return "jsonl" if (name, by_name, text[0]) == ("json", "jsonl", "{") else str(name)
    if text.startswith("<?xml"):  # its reader says what else it is
        return "graphml"
    # People save tables under these suffixes too.
    if by_name in ("pajek", "dimacs") and not re.match(r"\*|[cp]\s", text):
        return "edges"
    return "edges" if not by_name or by_name in ("excel", "matlab") else by_name


def _adopt_declared_encoding(source: OpenFile) -> None:
    """Editors keep a declaration of UTF-8 whatever they save, so that one is left to be found."""
    if found := _XML_ENCODING.match(source.start):
        source.encoding = found[1].decode()
        try:
            source.start[:1].decode(source.encoding)
        except (LookupError, ValueError) as error:
            raise Unreadable(f"it declares the unknown encoding {source.encoding!r}") from error


def _binary_format(start: bytes, by_name: str | None) -> str | None:
    if name := _by_magic(start[:128].decode("latin-1")):
        return str(name)
    if start.startswith(ZIP_STARTS):  # any other archive has been opened
        return "npz" if is_npz(start) else "excel"
    # Its version 4 has no mark, and `save -ascii` writes text under the same suffix.
    return "matlab" if by_name == "matlab" and b"\0\0" in start[:4] else None


def read(source: OpenFile, name: str) -> Edges | Graph:
    module, _, function = FORMATS[name].reader.partition(":")
    try:
        reader = getattr(import_module(f"{__name__}.{module}"), function or "read")
        found: Edges | Graph = reader(source)
    except ImportError as error:
        if name not in _EXTRA_PACKAGES:
            raise
        raise Unreadable(
            f"its format needs a package of rwt's extra `formats` ({error}); "
            f'run `pip install "{_EXTRA_PACKAGES[name]}"`'
        ) from error
    return found
