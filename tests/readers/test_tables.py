"""Edge tables as people save and type them."""

import csv
import io
import itertools
import random
import re

import pytest

from rwt import InputError, OptionError
from rwt.readers import load_graph, read_graph, read_id_pairs
from tests.readers.support import arrays, expected, pairs

WORDS = pairs("ann-bo bo-cy bo-di")
NUMBERS = [(1, 2), (2, 3), (2, 10)]

SAME_WORDS = {
    "spaces": "ann bo\nbo cy\nbo di",
    "aligned": "  ann   bo \n\tbo\t\tcy\nbo \t di\n",
    "doubled tabs": "ann\t\tbo\nbo\t\tcy\nbo\t\tdi\n",
    "comma and space": "ann, bo\nbo , cy\nbo,\tdi\n",
    "semicolons with decimal commas": "ann;bo;0,5\nbo;cy;1,5\nbo;di;2,5\n",
    "pipes": "ann|bo\nbo|cy\nbo|di\n",
    "quotes": '"ann","bo"\nbo, "cy" \n" bo",di\n',
    "comments": "# one, two\n% three\nann bo\n\n  # four\nbo cy # five\n#-----\nbo di\n",
    "blank rows": "source,target\n\nann,bo\n,\n  \nbo,cy\r\r\nbo,di\n,\n",
    "networkx": "ann bo {}\nbo cy {'size': 2, 'kind': 'a b'}\nbo di {'size': 1}\n",
    "networkx with commas": "ann,bo,{}\nbo,cy,{'size': 2, 'kind': 'a'}\nbo,di,{}\n",
    "attributes on all rows": "ann bo {'a': 1, 'b': 2}\nbo cy {'a': 1, 'b': 2}\n"
    "bo di {'a': 1, 'b': 2}",
    "header anywhere": "Weight,TARGET,id,Source\n1,bo,0,ann\n1,cy,1,bo\n1,di,2,bo\n",
    "header with words": "edge,From Node,To Node\n0,ann,bo\n1,bo,cy\n2,bo,di\n",
    "ids before names": "source_name,source_id,target_name,target_id\n"
    "x,ann,x,bo\nx,bo,x,cy\nx,bo,x,di",
    "neo4j": ":TYPE,:START_ID,:END_ID\nk,ann,bo\nk,bo,cy\nk,bo,di\n",
    "numbered header": "score,protein1,protein2\n1,ann,bo\n1,bo,cy\n1,bo,di\n",
    "dates are no endpoints": "who,whom,from_date,to_date\nann,bo,1,2\nbo,cy,1,2\nbo,di,1,2\n",
    "header of nouns": "person,friend\nann,bo\nbo,cy\nbo,di\n",
    "header of letters": "u v\nann bo\nbo cy\nbo di\n",
    "foreign header": "von;nach;Gewicht\nann;bo;1\nbo;cy;2\nbo;di;3\n",
    "commented header": "# made today\n#time\tsrc\tdst\n5\tann\tbo\n6\tbo\tcy\n7\tbo\tdi\n",
    "sentence in a comment": "# links from to\nann bo 1\nbo cy 1\nbo di 1\n",
    "title": "Who knows whom,\n,\nsource,target\nann,bo\nbo,cy\nbo,di\n",
    "title of words": "Links from one to another\nsource target\nann bo\nbo cy\nbo di\n",
    "many titles": "Report\nMarch\nDraft\nSecret\nBy us\nsource;target\nann;bo\nbo;cy\nbo;di\n",
    "odd hint": "sep=!\nann!bo\nbo!cy\nbo!di\n",
    "excel's hint": "sep=;\nann;bo\nbo;cy\nbo;di\n",
    "offset in its sheet": ",,\n,ann,bo\n,bo,cy\n,bo,di\n",
    "trailing delimiter": "source,target,\nann,bo,\nbo,cy,\nbo,di,\n",
    "pandas index": ",x1,y2\n0,ann,bo\n1,bo,cy\n2,bo,di\n",
    "r's row names": '"from" "to"\n"1" "ann" "bo"\n"2" "bo" "cy"\n"3" "bo" "di"\n',
    "joined files": "source,target\nann,bo\n\ufeffsource,target\nbo,cy\nbo,di\n",
    "line break in a remark": 'source,target,note\nann,bo,"x\ny,z"\nbo,cy,\nbo,di,5" disk\n',
    "time first": "time from to\n2024-01-02 10:00 ann bo\n2024-01-02 11:00 bo cy\n"
    "2024-01-03 9:00 bo di",
    "arrows": "ann -> bo\nbo -> cy\nbo -> di\n",
    "lists with colons": "ann: bo\nbo: cy di\n",
    "title above nouns": "Who knows whom\nperson friend\nann bo\nbo cy\nbo di\n",
    "nodes named like the header": "ann,bo,weight\nann,bo,1\nbo,cy,1\nbo,di,1\n",
    "a row of units": "source,target,weight\n-,-,kg\nann,bo,1\nbo,cy,1\nbo,di,1\n",
    "a row of types": "source,target,weight\nstring,string,int\nann,bo,1\nbo,cy,1\nbo,di,1\n",
    "a label among the titles": "Report,\nAuthor:,Us\n\nperson,friend\nann,bo\nbo,cy\nbo,di\n",
    "a number among the titles": "Year,2024\nsource,target\nann,bo\nbo,cy\nbo,di\n",
    "pandas with spaces": " u v\n0 ann bo\n1 bo cy\n2 bo di\n",
    "numbered columns and spaces": "0 1\nann bo\nbo cy\nbo di\n",
    "numbered columns in a sheet": ",0,1,\n,ann,bo,\n,bo,cy,\n,bo,di,\n",
    "no-break space": "ann,bo\u00a0\nbo,cy\nbo,di\n",
    "dirty weight in the first row": "ann,bo,n/a\nbo,cy,2\nbo,di,3\n",
}
SAME_NUMBERS = {
    "any header": "alpha beta\n1 2\n2 3\n2 10\n",
    "header in another dialect": "from,to\n1 2\n2 3\n2 10\n",
    "titles without a header": "My small graph\nsecond try of it\n1 2\n2 3\n2 10\n",
    "a title as wide as the header": "My graph\nalpha beta\n1 2\n2 3\n2 10\n",
    "many tight comments": "#made by,a program\n" * 99 + "1 2\n2 3\n2 10\n",
    "tabs and spaces": "1 2\t7\n2 3\t8\n2 10\t9\n",
    "spaces with decimal commas": "1 2 0,5\n2 3 1,5\n2 10 2,5\n",
    "semicolons in a remark": "1,2,a;b\n2,3,a;b\n2,10,c;d\n",
    "square, but edges": "1 2 7\n2 3 8\n2 10 9\n",
    "floats": "1.0,2.0\n2.0,3.0\n2.0,10.0\n",
    "savetxt": "1.000e+00 2.000e+00\n2.000e+00 3.000e+00\n2.000e+00 1.000e+01\n",
    "optional weights": "1 2 0.5\n2 3\n2 10 1.5\n",
    "tight comment": "#Nodes #Edges\n1 2\n2 3\n2 10\n",
    "weights of zero": "1 2 0\n2 3 0\n2 10 0\n1 2 0\n",
    "r's row names and a time": '"u" "v" "at"\n'
    "1 1 2 2024-01-02 10:00\n2 2 3 2024-01-02 11:00\n3 2 10 2024-01-03 9:00\n",
    "many columns": "1,2,0,0,1,0\n2,3,0,1,0,0\n2,10,1,0,0,0\n",
}
NAMES = {
    "leading zeros": ["007", "7", "07", "+7"],
    "beyond 64 bits": [2**63 - 1, 2**63, 2**64 + 1, -(2**63)],
    "beyond a float": [2**53, 2**53 + 1, -5, 0],
    "hash inside": ["C#", "C", "x/a#p", "x/a#q"],
    "hashtags": ["#a", "#b", "#c", "#d"],
    "url-encoded": ["%C3%85land", "Oslo", "Turku", "Visby"],
    "versions": ["1.1", "1.10", "1.2", "1.20"],
    "like a header": ["node1", "node2", "node3", "node4"],
    "types": ["int", "long", "float", "double"],
    "genes that are spelt like molecules": ["NOS1", "SOS1", "C1S", "CCN1"],
    "letters": ["a", "b", "c", "d"],
    "other scripts": ["Šárka", "Zoë", "北京", "Œuvre"],
    "tuples": ["(0, 0)", "(0, 1)", "((1, 2), 3)", "(sic"],
    "an inch mark": ['5"', '"x', "y", "z"],
}
REFUSALS = {
    "": "it is empty",
    b"\xff\xfe": "it has no edges",
    "# nothing\n\n": "it has no edges",
    "source,target\n": "a header but no edges",
    "source,target\na,b\nb,\n": "line 3: the row 'b,' lacks an endpoint",
    "1 2\n\n# c\r\n3\n": "line 4: the row '3' lacks an endpoint",
    "1\t2\t5\n3\t\t5\n2\t4\t5\n": "line 2: .* lacks an endpoint",
    "a\nb c\nc d\n": "line 1: .* lacks an endpoint",
    "1::2\n2::3\n": "--delimiter",
    'a,b\nc,"d\ne,f\n': "line 2: a quote opens and never closes",
    "Bern Basel\nNew York Bern\nBasel Rome\n": "line 2: .* quote names",
    "source,target\na,b\nLee, Ann,b\n": "line 3: .* 3 fields",
    "1 2 3 4 5\n2 3\n3 4 5 6\n4 5\n": "--format adjlist",
    "Ann Lee E1 {}\nBo Wu E1 {}\n": "quote names",
    "source target\nAnn Lee Bo Wu\n": "quote names",
    "(1, 2)\n(2, 3)\n": "wrapped in brackets",
    "Edge(1,2,1)\nEdge(2,3,1)\n": "wrapped in brackets",
    "Title\nwer,wen\nann,bo\n": "begin a title with #",
    "0,1,0,0,1,x y\n" * 6: "'x y' is not a number",
    "year,exporter,importer\n1990,a,b\n": "--columns",
    "target,weight\na,1\nb,2\n": "--columns",
    "id,gene_a,gene_b,protein_a,protein_b\n1,a,b,c,d\n": "several pairs of endpoints",
    "Ann Lee Bo Wu\nBo Wu Cy Ito\n": "If its names have spaces",
    "0 1 2\n1 2\n2 3\n": "--format adjlist",
    "id,person,friend\n1,ann,bo\n2,bo,cy\n": "--columns person,friend",
    "0,1\n52,7\n7,9\n": "what pandas calls unnamed columns.*--header",
    "4 9\nann bo\nbo cy\n": "may count the nodes",
    "cat dog\nsun moon\nparent child\nhot cold\n": "'child' looks like a header.*--no-header",
    "id,name\n1,ann\n2,bo\nsource,target\n1,2\n": "'target' looks like a header",
    ",5\n1,2\n2,3\n": "line 1: .* lacks an endpoint",
    "ann,,1\nbo,,2\ncy,,2\n": "column 1 is empty",
    "0 1 2 3 4\n1 2\n2 3 4\n3 4\n": "--format adjlist",
    "1 2\n2 3\n\0\0\0\0": "NUL bytes",
    "     [,1] [,2]\n[1,]    1    2\n[2,]    2    3\n": "as R prints it",
    "C1CC1 cyclopropane\n": "SMILES",
    "CCO ethanol\nCCC propane\n": "SMILES",
    "CCO\tethanol\nCC(=O)O\tacetic acid\n": "SMILES",
    "smiles,name\nCCO,ethanol\n": "'smiles' names no endpoint",
    "101\n  made\n\n  4  3  0  0  0  0  0  0  0  0999 V2000\n": "molecules",
    "trip_id,stop_id,stop_sequence\nt1,11,1\nt1,12,2\n": "GTFS",
    '[{"numberVerification": []}, {"nodes": []}]': "CX",
    '{"bomFormat": "CycloneDX", "components": []}': "bill of materials",
    "nodedef>name VARCHAR\na\n": "GDF",
    "<!DOCTYPE html>\n<html>Not found</html>\n": "web page",
    "version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 5\n": "Git LFS",
}
NOTES = {
    "NA ZA\nZA BW\n": "'NA' as names",
    "Eve,Bo\nBo,eve\n": "'Eve' and 'eve' as two nodes",
    "1,2\n2,3\nTotal,5\n": "'Total' as nodes",
    "1,2.0\n2,3.0\n": "as the integers",
    "# Nodes: 9 Edges: 5\n1 2\n2 3\n": "states 9 nodes and 5 edges",
    "% sym unweighted\n% 7 3 3\n1 2\n2 3\n": "states 7 edges",
    "wer,wen\nann,bo\nbo,cy\n": "--header",
    "source,target\nann,bo\n#tag,bo\nbo,cy\n": "'#tag,bo' as a comment",
    "1.23457E+17,5\n5,6\n": "rounded",
    "4 3\n1 2\n2 3\n3 4\n": "if it gives the counts",
}


@pytest.mark.parametrize("case", SAME_WORDS)
def test_a_table_of_names_reads_like_a_clean_one(case, write):
    graph, reading = read_graph(write(SAME_WORDS[case]))
    assert arrays(graph) == expected(WORDS)
    assert all("--weights" in note for note in reading.notes)


@pytest.mark.parametrize("case", SAME_NUMBERS)
def test_a_table_of_integers_reads_like_a_clean_one(case, write):
    graph, reading = read_graph(write(SAME_NUMBERS[case]))
    assert arrays(graph) == expected(NUMBERS)
    assert all("--weights" in note for note in reading.notes)


@pytest.mark.parametrize("case", NAMES)
@pytest.mark.parametrize("delimiter", " \t")
def test_ids_are_text(case, delimiter, write):
    a, b, c, d = NAMES[case]
    edges = [(a, b), (c, d), (d, a), (c, a)]
    if case == "an inch mark" and delimiter == "\t":
        edges[0] = (a, '"x" y')
    text = "".join(f"{u}{delimiter}{v}\n" for u, v in edges)
    assert arrays(load_graph(write(text))) == expected(edges)


@pytest.mark.parametrize("text", REFUSALS)
def test_a_bad_table_is_refused_with_the_file_and_the_cause(text, write):
    with pytest.raises(InputError, match=rf"graph\.txt.*{REFUSALS[text]}"):
        load_graph(write(text))


@pytest.mark.parametrize("text", NOTES)
def test_a_doubt_is_recorded_and_logged(text, write, caplog):
    (note,) = read_graph(write(text))[1].notes
    assert NOTES[text] in note
    assert note in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_every_encoding_gives_the_same_numbering(encoding, write):
    edges = pairs("Šárka-Zoë Zoë-Émile Zoë-Œuvre Œuvre-Émile Émile-Zoe")
    text = "Départ;Arrivée\r\n" + "".join(f"{a};{b}\r\n" for a, b in edges)
    graph = load_graph(write(text.encode(encoding)), columns=("Départ", "Arrivée"))
    assert arrays(graph) == expected(edges)


def test_accents_stored_apart_name_the_same_node(write):
    assert load_graph(write("Zo\u00eb,a\nZoe\u0308,b\n")).n_nodes == 3


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1::2::5\n2::3::5\n2::10::5\n", {"delimiter": "::"}),
        ("1\t2\n2\t3\n2\t10\n", {"delimiter": r"\t"}),
        ("7 7\n1 2\n2 3\n2 10\n", {"header": True}),
        ("9 1 2\n9 2 3\n9 2 10\n", {"columns": (1, 2)}),
        ("Title\nk,p,q\n9,1,2\n9,2,3\n9,2,10\n", {"columns": ("P", "q")}),
        ("1 2 a b c\n2 3\n2 10 d\n", {"columns": (0, 1)}),
        ("1 2\n2 3 10\n", {"format": "adjlist"}),
    ],
)
def test_options_override_what_would_be_worked_out(text, options, write):
    assert arrays(load_graph(write(text), **options)) == expected(NUMBERS)


def test_no_header_keeps_a_first_row_that_looks_like_one(write):
    assert load_graph(write("source,target\na,b\n"), header=False).n_edges == 2


def test_wrong_options_are_refused(write):
    path = write("source,target\na,b\n")
    with pytest.raises(InputError, match="its columns are 'source', 'target'"):
        load_graph(path, columns=("source", "sink"))
    with pytest.raises(InputError, match="counting from 0"):
        load_graph(path, columns=(1, 2))
    for options in ({"format": "gdf"}, {"delimiter": ""}, {"colour": 1}):
        with pytest.raises(OptionError):
            load_graph(path, **options)


@pytest.mark.parametrize("counts", ["5 7", "5 5 7"])
def test_a_first_row_of_counts_is_no_edge_and_declares_the_nodes(counts, write):
    edges = [(1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4), (4, 3)]
    graph, reading = read_graph(write(counts + "".join(f"\n{a} {b}" for a, b in edges)))
    assert arrays(graph) == expected(edges, [5])
    assert "--no-header" in reading.notes[0]


@pytest.mark.parametrize("name", ["n{}", "10.0.0.{}", "#tag{}"])
@pytest.mark.parametrize("weight", ["", "|0.5"])
def test_a_first_row_of_counts_above_names_declares_the_nodes(name, weight, write):
    edges = [(name.format(a), name.format(b)) for a, b in [(1, 2), (2, 3), (2, 4)]]
    graph, reading = read_graph(write("5|3\n" + "".join(f"{a}|{b}{weight}\n" for a, b in edges)))
    assert arrays(graph) == expected(edges, ["~"])
    assert "--no-header" in reading.notes[0]


@pytest.mark.parametrize("delimiter", "|;")
def test_tuples_are_not_split_at_their_commas(delimiter, write):
    edges = [("(0, 0)", "(0, 1)"), ("(0, 1)", "(1, 1)"), ("(1, 1)", "(1, 0)")]
    assert arrays(load_graph(write("\n".join(map(delimiter.join, edges))))) == expected(edges)


def test_the_two_sides_of_a_bipartite_table_are_kept_apart(write):
    sides = expected(pairs("a1-b1 a1-b2 a2-b1"))
    assert arrays(load_graph(write("% bip unweighted\n1 1\n1 2\n2 1\n"))) == sides
    assert arrays(load_graph(write("x x\nx y\ny x\n"), format="bipartite")) == sides


def test_the_reading_tells_what_was_done(write):
    text = "# Directed graph\nweight;to;from\n2;a;b\n1;b;a\n1;c;c\n1;b;d\n"
    reading = read_graph(write(text))[1]
    assert (reading.nodes, reading.edges, reading.max_degree, reading.isolated_nodes) == (
        4,
        2,
        2,
        1,
    )
    assert (reading.delimiter, reading.header, reading.columns) == (
        "semicolon",
        True,
        ("from", "to"),
    )
    assert (reading.repeats_merged, reading.loops_dropped) == (1, 1)
    assert reading.directed


@pytest.mark.parametrize("seed", range(30))
def test_what_the_csv_module_writes_is_read_back_across_blocks(seed, write, small_blocks):
    rng = random.Random(seed)
    letters = rng.choice(['ab ,;"\n\té#', "0123456789", "abc"])
    names = [f"k{''.join(rng.choices(letters, k=rng.randrange(20)))}z" for _ in range(40)]
    edges = [(rng.choice(names), rng.choice(names)) for _ in range(200)]
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t"), quoting=quoting)
    writer.writerows([("note", "source", "target"), *((rng.choice(names), *e) for e in edges)])
    assert arrays(load_graph(write(text.getvalue()))) == expected(edges)


@pytest.mark.parametrize("seed", range(40))
def test_row_order_and_direction_change_nothing_in_a_tiny_table(seed, write):
    rng = random.Random(seed)
    for _ in range(10):
        edges = [(rng.randrange(5), rng.randrange(5)) for _ in range(rng.randint(1, 5))]
        text = "".join(f"{a} {b}\n" for a, b in edges)
        assert arrays(load_graph(write(text))) == expected(edges)


@pytest.mark.parametrize("last", ["x", "007", str(10**12), str(10**30), "-4"])
def test_a_late_id_of_another_kind_renumbers_the_earlier_ones(last, write, small_blocks):
    kind = str if last in ("x", "007") else int
    edges = [*((str(k), str(k * k % 301)) for k in range(400)), ("5", last)]
    text = "".join(f"{a} {b}\n" for a, b in edges)
    assert arrays(load_graph(write(text))) == expected([(kind(a), kind(b)) for a, b in edges])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_problem_in_a_late_block_names_its_line(end, write, small_blocks):
    rows = ["source,target,note", *(f'{k},{k + 1},"a{end}b"' for k in range(500)), "7,,c", "1,2,d"]
    with pytest.raises(InputError, match="line 1002: "):
        load_graph(write(end.join(rows)))


def test_a_first_row_that_resembles_a_header_is_not_dropped_if_its_names_ever_return(
    write, small_blocks
):
    chain = [(f"g{k}", f"g{k + 1}") for k in range(300)]
    near, far = ([("BRCA1", "BRCA2"), *chain[:n], ("g5", "BRCA2")] for n in (20, 300))
    assert arrays(load_graph(write("".join(f"{a}\t{b}\n" for a, b in near)))) == expected(near)
    text = "".join(f"{a}\t{b}\n" for a, b in far)
    with pytest.raises(InputError, match=r"later rows have those names.*--no-header"):
        load_graph(write(text))
    assert arrays(load_graph(write(text), header=False)) == expected(far)
    assert "--no-header" in read_graph(write(text.replace("g5\tBRCA2", "")))[1].notes[0]


def test_a_first_row_is_an_edge_if_a_name_returns_anywhere_in_the_first_block(write):
    edges = [("BRCA1", "BRCA2"), *((f"g{k}", f"g{k + 1}") for k in range(900)), ("g5", "BRCA2")]
    assert arrays(load_graph(write("".join(f"{a}\t{b}\n" for a, b in edges)))) == expected(edges)


def test_quoted_names_between_spaces_may_hold_any_delimiter(write):
    graph = load_graph(write('"Ann Lee" "Wu, Bo"\n"Cy Ito" "Ann Lee"\n'))
    assert arrays(graph) == expected([("Ann Lee", "Wu, Bo"), ("Cy Ito", "Ann Lee")])


@pytest.mark.parametrize("delimiter", ",\t ")
@pytest.mark.parametrize("escape", ['"', "\\"])
def test_an_inner_quote_may_be_doubled_or_follow_a_backslash(delimiter, escape, write):
    names = ['Dwayne "Rock", Jr', '12"', '"a"', 'x"y\\z', "b"]
    edges = list(itertools.pairwise(names))

    def cell(name):
        return '"' + re.sub(f'(["{re.escape(escape)}])', lambda m: escape + m[1], name) + '"'

    text = "".join(f"{cell(a)}{delimiter}{cell(b)}\n" for a, b in edges)
    assert sorted(load_graph(write(text)).ids) == sorted(names)


def test_a_backslash_before_a_closing_or_a_doubled_quote_is_part_of_the_name(write):
    text = '"C:\\dir\\","say \\""hi\\"" now"\n'
    assert list(load_graph(write(text)).ids) == ["C:\\dir\\", 'say \\"hi\\" now']


def test_a_row_with_too_many_columns_is_refused(write):
    with pytest.raises(InputError, match=r"line 2: .* at most 100,000 columns"):
        load_graph(write("a,b\n" + "a," * 100_000 + "a\n"))


@pytest.mark.parametrize("blocks", ["small_blocks", "write"])
def test_of_several_bad_rows_the_first_is_named(blocks, write, request):
    request.getfixturevalue(blocks)
    rows = ["source,target,weight", *["1,2,3"] * 300, "1,2,heavy", "1,,3", *["1,2,3"] * 300, "1"]
    with pytest.raises(InputError, match="line 302: 'heavy'"):
        load_graph(write("\n".join(rows)))


def test_a_hexadecimal_weight_is_a_number(write):
    text = "source,target,weight\na,b,0x1.8p+1\nb,c,-0x1p-2\n"
    assert read_graph(write(text))[1].weight_range == (-0.25, 3)


def test_pairs_of_ids_are_read_by_position(write):
    path = write('to;from;note\n5.0;"5";x\n6.0;ann;y\n'.encode("utf-16"))
    assert read_id_pairs(path) == [("to", "from"), ("5", "5"), ("6", "ann")]
    with pytest.raises(InputError, match="line 3"):
        read_id_pairs(write("1,2\n2,3\n4\n"))
