"""Time against edges, beside other whole-graph descriptors. Each gets its input ready made.

python -m benchmarks.peers [--large] [--plot docs/images/peers.png]
"""

import argparse
from functools import partial

import rwt
from benchmarks.baselines import slaq
from benchmarks.descriptors import as_networkx, karateclub_model, netlsd_heat
from benchmarks.shapes import heavy_tailed
from benchmarks.timing import best_seconds, print_header, print_row
from rwt.analysis.plots.figures import new_figure, save_figure, styled
from rwt.display import COLOURS

SIZES = [10**power for power in range(3, 8)]
GIVE_UP_SECONDS = 4  # a peer that takes this long isn't tried at ten times the size


def on_graph(compute):
    return lambda edges: partial(compute, rwt.load_graph(edges).connected())


def on_networkx(compute):
    return lambda edges: partial(compute, [as_networkx(int(edges.max()) + 1, edges)])


CONTENDERS = {
    "rwt": on_graph(partial(rwt.signature, threads=1)),
    "rwt, profile": on_graph(partial(rwt.signature, method="profile", threads=1)),
    "SLaQ": on_graph(lambda graph: slaq(graph.offsets, graph.neighbours)),
    "LDP": on_networkx(lambda graphs: karateclub_model("ldp", "LDP").fit(graphs)),
    "FEATHER": on_networkx(
        lambda graphs: karateclub_model("feathergraph", "FeatherGraph").fit(graphs)
    ),
    "NetLSD": on_networkx(netlsd_heat),
}


@styled
def draw(seconds, path):
    figure = new_figure(6.4, 3.8)
    axes = figure.subplots()
    for colour, (name, times) in zip(COLOURS, seconds.items(), strict=False):
        axes.loglog(list(times), list(times.values()), marker="o", color=colour, label=name)
    axes.set(xlabel="edges", ylabel="seconds")
    figure.legend(loc="outside right center")
    save_figure(figure, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--large", action="store_true", help="add 100 million edges")
    parser.add_argument("--plot")
    arguments = parser.parse_args()

    for prepare in CONTENDERS.values():
        prepare(heavy_tailed(500))()  # pays for imports and compiling
    seconds, running = {name: {} for name in CONTENDERS}, list(CONTENDERS)
    print_header("Seconds for one heavy-tailed graph", "Edges", *CONTENDERS)
    for size in SIZES + [10**8] * arguments.large:
        edges = heavy_tailed(size)
        for name in running:
            rounds = 3 if max(seconds[name].values(), default=0) < 0.1 else 1
            seconds[name] |= best_seconds({size: CONTENDERS[name](edges)}, rounds)
        print_row(size, *(times.get(size, "") for times in seconds.values()))
        running = [name for name in running if seconds[name][size] < GIVE_UP_SECONDS]
    if arguments.plot:
        draw(seconds, arguments.plot)


if __name__ == "__main__":
    main()
