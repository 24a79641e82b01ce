"""The kernel that finds XML's tags, against ElementTree."""

import io
import random
from xml.etree import ElementTree

import networkx as nx
import pytest

from rwt import InputError
from rwt.readers import read_stream
from rwt.readers.formats.nested import xml_tags
from rwt.readers.formats.nested.elements import code

NAMES = ["node", "y:node", "edge", "data", "a-very-long-node"]
VALUES = ["", "a", "a > b", "/>", "&amp;&lt;", "&#233;", "é", "x='y'"]
ASIDES = [
    "",
    " \n",
    "a > b",
    "<!-- <node id='1'> - -->",
    "<!---->",
    "<![CDATA[]><edge>]]]>",
    "<?p <a>?>",
]


def random_element(rng, depth):
    name = rng.choice(NAMES)
    keys = rng.sample(["id", "key", "y:id"], rng.randrange(4))
    tag = name + "".join(
        f'\n{key} {"= "[: rng.randint(1, 2)]}"{rng.choice(VALUES)}"' for key in keys
    )
    if not depth or rng.random() < 0.3:
        return f"<{tag}{rng.choice(['', ' '])}/>"
    inside = (rng.choice(ASIDES) + random_element(rng, depth - 1) for _ in range(rng.randrange(5)))
    return f"<{tag}>{rng.choice(ASIDES)}{''.join(inside)}</{name} >"


def value(tags, at, name):
    return xml_tags.unescaped(tags.values([at], name).texts()[0])


@pytest.mark.parametrize("size", [1, 7, 100, 10_000])
def test_tags_are_those_that_a_parser_finds_however_the_text_is_cut(size):
    for seed in range(25):
        root = random_element(random.Random(seed), 4)
        text = f'<?xml version="1.0"?><!DOCTYPE r><r xmlns:y="y">{root}</r>'
        data, elements = text.encode(), list(ElementTree.fromstring(text).iter())
        parents = {child: at for at, parent in enumerate(elements) for child in parent}
        wanted = [
            (
                code(e.tag.removeprefix("{y}")),
                parents.get(e, 0),
                e.get("id", ""),
                e.text or "",
            )
            for e in elements
        ]
        found = [
            (
                tags.names[at],
                tags.parents[at],
                value(tags, at, "id"),
                value(tags, at, xml_tags.TEXT),
            )
            for tags in xml_tags.read_tags(data[k : k + size] for k in range(0, len(data), size))
            for at in range(len(tags.names))
        ]
        assert found == wanted


@pytest.mark.parametrize("lines", [nx.generate_graphml, nx.generate_gexf])
def test_a_mark_lost_or_added_or_a_cut_anywhere_never_loses_an_edge_in_silence(lines):
    text = "\n".join(lines(nx.path_graph(4))).encode()
    for at in range(len(text)):
        with pytest.raises(InputError):
            read_stream(io.BytesIO(text[:at]), "graph.xml")
        copies = [text[:at] + bytes([mark]) + text[at:] for mark in b'<"']
        copies += [text[:at] + text[at + 1 :]] * (text[at] in b'>/="')
        for copy in copies:
            try:
                graph = read_stream(io.BytesIO(copy), "graph.xml")
            except InputError:
                continue
            assert graph.n_edges == 3
