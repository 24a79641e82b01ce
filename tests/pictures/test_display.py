import subprocess
import sys
from xml.etree import ElementTree

import networkx as nx
import numpy as np

import rwt
from rwt.display import html_table

HOSTILE = '<script>alert("$x$ & y")</script>'


def texts(html, tag):
    return [element.text for element in ElementTree.fromstring(html).iter(tag)]


def test_every_part_of_a_table_stays_text():
    html = html_table([HOSTILE], [[HOSTILE]], HOSTILE)
    assert texts(html, "caption") == texts(html, "th") == texts(html, "td") == [HOSTILE]


def test_values_are_written_for_people():
    html = html_table([], [[None, True, np.int64(12000), np.float32(0.25), ["a", "b"]]])
    assert texts(html, "td") == ["-", "yes", "12,000", "0.2500", "a, b"]


def test_a_signature_shows_its_curves_and_rates():
    signature = rwt.signature(nx.karate_club_graph(), method="expected", iterations=4)
    html = signature._repr_html_()
    assert len(texts(html, "polyline")) == 3
    assert texts(html, "td")[-1].startswith(f"{signature.rates[2, 3]:.4f}")


def test_a_signature_shows_its_layers():
    rows = [(0, 1, 2.0), (1, 2, 5.0), (1, 3, 1.0)]
    signature = rwt.signature(rows, columns=(0, 1), weights=2, directed=True, labels=list("ABAA"))
    html = signature._repr_html_()
    assert texts(html, "summary") == [
        "plain",
        "by weight",
        "along arcs",
        "against arcs",
        "along weighted arcs",
        "against weighted arcs",
    ]
    assert len(texts(html, "polyline")) == 6 * 5
    assert f"{signature.layers['weights']['cohesion'][0]:.4f}" in texts(html, "td")
    assert f"about {signature.estimates['modularity']:.2f}" in texts(html, "td")


def test_a_comparison_shows_its_verdict_and_reason():
    result = rwt.compare(nx.star_graph(30), nx.path_graph(31), method="expected")
    assert texts(result._repr_html_(), "td")[:4] == ["similar", "no", "reason", result.reason]


def test_changes_show_their_events_by_name():
    days = {str(day): nx.path_graph(30) for day in range(8)} | {HOSTILE: nx.star_graph(29)}
    assert texts(rwt.changes(days, method="expected")._repr_html_(), "td")[1:3] == [
        HOSTILE,
        "spike",
    ]


def test_display_needs_no_matplotlib():
    code = "import sys, rwt.display; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_ranking_names_its_candidates_even_as_text_and_may_be_empty():
    paths = [nx.path_graph(nodes) for nodes in (8, 9)]
    assert "stars" in repr(rwt.compare_groups(paths, candidates={"stars": [nx.star_graph(8)]}))
    assert "no candidates" in rwt.compare_groups(paths, candidates=[])._repr_html_()
