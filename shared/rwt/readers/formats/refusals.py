"""Formats that rwt knows and doesn't read, so that each is named and none passes for a table."""

import re
from collections.abc import Callable
from typing import TypeVar

from rwt.files import COLLECTION
from rwt.readers.problems import Unreadable

Answer = TypeVar("Answer")

_EXPORT = "export GraphML or an edge list"
_TABLE = "save the table as Parquet or CSV"
_MOLECULE = "in a format for molecules", "list the bonds as edges, as RDKit can"
_MATERIALS = "a software bill of materials", "list each component and what it depends on"
_LAYOUT = "Graphviz's layout", "use -Tdot"
_ATOM = r"Cl|Br|[BCNOPSFIcnops]|\[\w[^]\s]{0,9}\]"
_ATOMS = rf"({_ATOM})(?>({_ATOM}|[\d=#()/\\.%-])*)"
# The first lines begin with a molecule, and go on with no other. No name has a chain or a ring.
_SMILES = (
    r"(?=([^\n]*\n){0,9}[^\s,]*?([=(]|CC[CNO]+\s|1[A-Za-z]{2,}1))"
    rf"(?>({_ATOMS}([ \t,](?!{_ATOMS}\s)[^\n]*)?\n){{1,10}})(\Z|{_ATOMS}[\s,])"
)
_UNPACK = "unpack the file to read"

# A pattern for the first bytes, what the file is, and the way out.
_BINARY = [
    (COLLECTION.start, COLLECTION.name, "`rwt search`, `matrix` and `cluster` read those"),
    (rb"SQLite format 3\0|.{8}DUCK.\0", "a database", _TABLE),
    (rb".{257}ustar", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", _UNPACK),
    (rb"\x04\x22\x4d\x18|\xff\x06\0\0sNaPpY", "packed with LZ4 or Snappy", _UNPACK),
    (rb"(ARROW1|FEA1)\0", "in Arrow's Feather format", _TABLE),
    (rb"ORC[\0-\x1f]", "in ORC", _TABLE),
    (rb"<stata_dta>|[n-s][\x01\x02]\x01\0|\$FL[23]@", "Stata's or SPSS's data", _TABLE),
    (rb"Obj\x01", "in Avro", _TABLE),
    (rb"SEQ[\4-\6]", "a Hadoop sequence file", _TABLE),
    (rb"\x89HDF", "in HDF5", "load the edges in Python, and pass the array"),
    (rb"\x80[\2-\5]", "a pickle", "load it in Python, and pass the object"),
    (rb"RD[XAB]\d\n|X\n\0\0\0", "R's saved data", "write it with write_graph or write.csv"),
    (rb"\xe2\x9b\xbe gt", "in graph-tool's format", _EXPORT),
    (rb"%PDF-\d|\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture or a PDF", _EXPORT),
]
# The same for the start of the text, with or without its comments.
_TEXT = [
    (r"(?i)<(!doctype html|html|head|body|table)[\s>]", "a web page", "download the raw file"),
    (r"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
    (r"(?i)nodedef>", "in GDF", _EXPORT),
    (r"(?i)\*(node (data|properties)|tie data)", "in VNA", _EXPORT),
    (r"\*Nodes\b[^\n]*\n\s*id\*int", "in Network Workbench's NWB", _EXPORT),
    (r"(?i)dl[\s,]+(n[rm]?\s*=|n\s+\d+\s+(format|data|labels))", "in UCINET's DL", _EXPORT),
    (r"\(tlp ", "in Tulip's format", _EXPORT),
    (r"LEDA\.GRAPH", "in LEDA's format", _EXPORT),
    (r"@nodes\s*\n", "in LEMON's format", _EXPORT),
    (r"(# \S+\n(?>([^\s#,;|]+( -?\d+\.\d+)?\n|[^\s#\d]\S* -?\d+\n)+)){2}", "in LGL", _EXPORT),
    (r"(?>(\d+( [^\d\n][^\n]*)?\n)+)#\s*\n\d+ \d", "in TGF", _EXPORT),
    (r"<NUMBER OF \w+>", "in TNTP", "keep only the rows of links, below the line with `~`"),
    (r"(t [^\n]*\n)?(v \d+\b[^\n]*\n){2}", "in the t/v/e format of graph mining", _EXPORT),
    (r"(?i)33D32945 STP", "in SteinLib's STP", _EXPORT),
    (r"NAME ?:[^\n]*\n(COMMENT|TYPE) ?:", "in TSPLIB's format", _EXPORT),
    (r"(?>(c[^\n]*\n)*)p w?cnf ", "a DIMACS formula", "write its graph as an edge list"),
    (r"[^\n]*\n[ \d]+\n(?i:[rcpi][suhzr][ae])( +\d+){3}", "in Harwell-Boeing", _EXPORT),
    (r"H\tVN:Z:|S\t\S+\t([ACGTN]{9}|\*\t)", "in GFA", _EXPORT),
    (r"([^\n]*\n){0,3}[ \d]{6}[^\n]*V[23]000\s|@<TRIPOS>", *_MOLECULE),
    (r"(HEADER {4}|(ATOM {2}|HETATM) +\d+ +\w+)[^\n]{50}", *_MOLECULE),
    (_SMILES, "a list of molecules in SMILES", "if its rows are edges, use --format edges"),
    (r"(?=[^\n]*trip_id)[^\n]*stop_sequence", "a GTFS timetable", "list each stop and the next"),
    (r'\[\s*\{\s*"(numberVerification|metaData|CXVersion)"', "in Cytoscape's CX", _EXPORT),
    (r'\{(?s:.{0,400})"(bomFormat|spdxVersion)"|(<\?xml[^>]*>\s*)?<bom\b', *_MATERIALS),
    (r"format-version: ", "an OBO ontology", _EXPORT),
    (r">>digraph6<<|&[?-~]{2,}\n", "in digraph6", _EXPORT),
    (r"(graph|flowchart) (TD|TB|BT|LR|RL);?\n(?!\s*\{)", "a Mermaid diagram", _EXPORT),
    (r'graph( [\d.]+){3}\nnode |\{\s*"name":(?s:.{0,4000})"_subgraph_cnt"', *_LAYOUT),
    (r'\{\s*"type":\s*"(FeatureCollection|Topology)"', "a map in JSON", _EXPORT),
    (r"# Created by Octave", "in Octave's text format", "save it with `save -v7`"),
    (r"(?i)@(prefix|base)\s|prefix \w*:\s*<", "in Turtle", "convert it to N-Triples"),
    (r'(\[\s*)?\{\s*"@(context|id|graph)"', "in JSON-LD", "convert it to N-Triples"),
    (r'\{"id":[^\n]*"(outE|inE)":\s*\{', "in TinkerPop's GraphSON", _EXPORT),
    (r'\{"type":\s*"node",\s*"id"[^\n]*"labels"[^\n]*\}\n', "Neo4j's JSON export", _EXPORT),
    (r"\{\s*('[^'\n]*'|\d+)\s*:\s*[\[{(]", "a Python dictionary", "save it with json.dump"),
    (r"([^\n]*+\n++){0,3} *\[1,\] ", "a matrix as R prints it", "save it with write.csv"),
    (r"\[\[ *[\d.e+-]+ +[\d.-]", "an array as NumPy prints it", "save it with numpy.savetxt"),
]
# These have no mark of their own.
_SUFFIXES = {
    ".lgl": ("in LGL", _EXPORT),
    ".tgf": ("in TGF", _EXPORT),
    **dict.fromkeys((".smi", ".smiles", ".sdf", ".mol", ".mol2", ".pdb", ".xyz"), _MOLECULE),
    **dict.fromkeys((".yaml", ".yml"), ("in YAML", "convert it to JSON")),
    **dict.fromkeys((".nwk", ".newick"), ("a Newick tree", _EXPORT)),
    **dict.fromkeys((".snappy", ".lz4", ".deflate", ".lzo"), ("packed by Hadoop", "use gzip")),
}


def first_match(answers: dict[str, Answer], flags: int = 0) -> Callable[[str], Answer | None]:
    """The answer of the pattern that a text begins with, or None."""
    compiled = [(re.compile(pattern, flags).match, answer) for pattern, answer in answers.items()]
    return lambda text: next((answer for matches, answer in compiled if matches(text)), None)


_which_binary = first_match({pattern.decode(): known for pattern, *known in _BINARY}, re.DOTALL)
_which_text = first_match({pattern: known for pattern, *known in _TEXT})
_REFUSAL = "it is {}, which rwt doesn't read as a graph; {}"


def refuse_binary(start: bytes, suffix: str) -> None:
    if known := _which_binary(start[:300].decode("latin-1")) or _SUFFIXES.get(suffix):
        raise Unreadable(_REFUSAL.format(*known))


def refuse_text(with_comments: str, without: str) -> None:
    if known := _which_text(with_comments) or (without != with_comments and _which_text(without)):
        raise Unreadable(_REFUSAL.format(*known))
