"""The methods. Threads, workers, collections and the score ask these objects, never their names."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from rwt.graph import Graph
from rwt.options import MAX_RUN_ITERATIONS, MethodName, WalkOptions
from rwt.score import FlowRuler, RateRuler, Ruler
from rwt.walk import flow, record, sampled
from rwt.walk.census import Census, census_of
from rwt.walk.flow import rules
from rwt.walk.plan import Plan, Progress, Tally, degree_thresholds
from rwt.walk.sampled import sizes
from rwt.walk.shards import Mail, Shard, StepResult

PAPER_QUANTILE = 0.2


class Method(ABC):
    """`rwt.walk` outlines how these calls follow each other."""

    version = 1
    """Rises whenever the same graph and options would give other curves, beyond rounding."""
    curves = 3
    has_headings = False
    """A method with headings also walks weights, direction and labels."""
    ruler: Ruler = RateRuler(curves=3, offset=0.01)
    max_growth = 1
    """How many times as many runs a noisy graph may get."""
    noise_share = 0.3
    """Of the default alpha: the noise that those runs aim at."""
    chunk_edges = 0
    """Graphs that together have fewer edges are too quick to be worth a task each."""
    least_work = 0
    """About what a step of a tiny graph comes to, once its further runs are added."""

    def layout(self, options: WalkOptions) -> record.Layout:
        return record.layout(self.curves, options.iterations, self.has_headings)

    def rule(self, options: WalkOptions) -> str:
        """Signatures can be compared only if this is the same."""
        return f"method {options.method!r}"

    def compute(
        self, graph: Graph, options: WalkOptions, threads: int, progress: Progress
    ) -> bytes:
        """The record of a graph's signature, in this process."""
        plan, graph = self.plan(graph, options), graph.connected()
        tallies = self.walk(graph, plan, threads, progress)
        found = self.summarise(plan, [tallies])
        if more := self.further(plan, found):
            return self.summarise(plan, [tallies, self.walk(graph, more, threads, progress)])
        return found

    def plan(self, graph: Graph, options: WalkOptions) -> Plan:
        return self.plan_for(census_of(graph), options)

    def further(self, plan: Plan, found: bytes) -> Plan | None:
        """The runs that bring the noise of a first record down, unless the runs were given."""
        if plan.options.runs or self.max_growth == 1 or plan.lanes == plan.n_connected:
            return None
        curves = np.frombuffer(found, self.layout(plan.options).plain, 1)[0]
        noise = self.ruler.noise(curves, curves, plan.options.iterations)
        growth = min(
            (noise / (self.noise_share * self.ruler.alpha(plan.n_connected))) ** 2, self.max_growth
        )
        runs = min(math.ceil(plan.runs * growth), MAX_RUN_ITERATIONS // plan.options.iterations)
        if runs <= plan.runs:
            return None
        return msgspec.structs.replace(self._with_runs(plan, runs - plan.runs), first_run=plan.runs)

    @abstractmethod
    def plan_for(self, census: Census, options: WalkOptions) -> Plan: ...

    @abstractmethod
    def walk(self, graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
        """The tally of every step, for a graph without isolated nodes."""

    @abstractmethod
    def step(self, plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
        """One shard's part of one step. The same arguments always give the same bytes."""

    @abstractmethod
    def summarise(self, plan: Plan, tallies: Sequence[Tally]) -> bytes:
        """The record, from the tallies of the first plan and of any further one."""

    @abstractmethod
    def tally_shape(self, plan: Plan) -> tuple[int, ...]:
        """Of one step."""

    def tally_bytes(self, plan: Plan) -> int:
        """The most that one takes, in the narrowest integers that hold it."""
        return 8 * math.prod(self.tally_shape(plan))

    def channels(self, plan: Plan) -> dict[str, int]:
        """Those on which a step may publish notices, each with its bytes for a node."""
        return {}

    @abstractmethod
    def mail_bytes(self, plan: Plan, shards: int) -> int:
        """The most that the shards' letters and notices take at any one time."""

    @abstractmethod
    def _with_runs(self, plan: Plan, runs: int) -> Plan: ...


class _Sampled(Method):
    """The walkers of all runs move together, in each step."""

    def walk(self, graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
        return sampled.threads.walk(graph, plan, threads, progress)

    def step(self, plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
        return sampled.exchange.step_shard(plan, shard, step, mail)

    def summarise(self, plan: Plan, tallies: Sequence[Tally]) -> bytes:
        whole = np.concatenate(tallies, axis=1)
        counts = plan.n_nodes, plan.n_edges, whole.shape[1]
        return record.join(counts, sampled.rates.curves_of(plan, whole), {}, plan.ignored)

    def tally_shape(self, plan: Plan) -> tuple[int, ...]:
        return sizes.tally_shape(plan)

    def tally_bytes(self, plan: Plan) -> int:
        widest = min(np.min_scalar_type((2 * plan.n_edges) ** 2).itemsize, 8)
        return int(widest) * math.prod(self.tally_shape(plan))

    def mail_bytes(self, plan: Plan, shards: int) -> int:
        return 2 * sizes.message_bytes(plan, shards)  # a letter is freed by the step that reads it

    def _with_runs(self, plan: Plan, runs: int) -> Plan:
        return msgspec.structs.replace(plan, runs=runs, work=2 * plan.n_edges * runs)


class Paper(_Sampled):
    """One run with one threshold, as published."""

    curves, ruler = 1, RateRuler(curves=1, offset=0.0)

    def rule(self, options: WalkOptions) -> str:
        if options.threshold is not None:
            return f"method 'paper' (threshold {options.threshold})"
        return f"method 'paper' (quantile {self._quantile(options)})"

    def plan_for(self, census: Census, options: WalkOptions) -> Plan:
        """The threshold is `sorted(degrees)[n // 5]`, unless the options give another."""
        threshold = options.threshold or 0
        if options.threshold is None and (nodes := census.n_nodes):
            # Rounding first keeps 0.29 * 100 from flooring to 28.
            position = min(math.floor(round(self._quantile(options) * nodes, 6)), nodes - 1)
            threshold = census.degree_at(position)
        plan = _one_run(census, options, thresholds=(float(math.floor(threshold)),))
        return self._with_runs(plan, options.runs or 1)

    @staticmethod
    def _quantile(options: WalkOptions) -> float:
        return PAPER_QUANTILE if options.quantile is None else options.quantile


class Profile(_Sampled):
    """Three thresholds that follow the mean degree, and runs until the noise is low."""

    max_growth, least_work = 32, 300_000
    FIRST_WALKERS, MAX_FIRST_RUNS = 2_000_000, 1_024

    def plan_for(self, census: Census, options: WalkOptions) -> Plan:
        arcs = 2 * census.n_edges
        plan = _one_run(census, options, thresholds=degree_thresholds(arcs, census.n_connected))
        runs = min(math.ceil(self.FIRST_WALKERS / arcs), self.MAX_FIRST_RUNS) if arcs else 1
        return self._with_runs(plan, options.runs or runs)


class Expected(Method):
    """The profile's curves from expected numbers of walkers, with nothing drawn."""

    chunk_edges = 100_000

    def plan_for(self, census: Census, options: WalkOptions) -> Plan:
        return _one_run(census, options)

    def walk(self, graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
        return flow.threads.walk(graph, plan, threads, progress)

    def step(self, plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
        return flow.exchange.step_shard(plan, shard, step, mail)

    def summarise(self, plan: Plan, tallies: Sequence[Tally]) -> bytes:
        whole = np.concatenate(tallies) if tallies[1:] else tallies[0]
        runs = plan.options.runs or len(whole) // (plan.options.iterations + 1) * self.has_headings
        curves, layers = flow.summary.summarise_layers(plan, whole, self.layout(plan.options))
        return record.join((plan.n_nodes, plan.n_edges, runs), curves, layers, plan.ignored)

    def tally_shape(self, plan: Plan) -> tuple[int, ...]:
        return (rules.tally_columns(plan),)

    def channels(self, plan: Plan) -> dict[str, int]:
        rows = (f"rows{view}" for view in range(len(rules.view_arcs(plan))))
        return {"tally": 0, "labels": 4} | dict.fromkeys(rows, rules.row_bytes(plan))

    def mail_bytes(self, plan: Plan, shards: int) -> int:
        return 3 * rules.message_bytes(plan, shards)  # a notice outlasts the step that reads it

    def _with_runs(self, plan: Plan, runs: int) -> Plan:
        """Runs follow each other."""
        return msgspec.structs.replace(plan, runs=runs, steps=runs * (plan.options.iterations + 1))


class Flow(Expected):
    """Expected walkers that also carry headings, in each of the graph's layers."""

    has_headings, ruler = True, FlowRuler()
    max_growth, noise_share = 16, 1 / 6

    def plan_for(self, census: Census, options: WalkOptions) -> Plan:
        nodes = census.n_connected
        plan = _one_run(
            census,
            options,
            lanes=rules.heading_lanes(nodes, census.n_edges),
            ignored=(),
            mean_weight=census.mean_weight,
            directed_arcs=census.directed_arcs,
            label_counts=census.label_counts,
        )
        reads = len(rules.view_arcs(plan)) * rules.row_bytes(plan) // rules.NARROW_ROW
        if reads > 1:
            plan = msgspec.structs.replace(plan, work=plan.work * reads)
        # With an axis for each node, all runs would be the same.
        return self._with_runs(plan, options.runs) if options.runs and plan.lanes < nodes else plan


def _one_run(census: Census, options: WalkOptions, **fields: Any) -> Plan:
    if "ignored" not in fields:
        layers = census.mean_weight, census.directed_arcs, census.label_counts
        fields["ignored"] = tuple(compress(record.LAYERS, layers))
    return Plan(
        options=options,
        n_nodes=census.n_nodes,
        n_connected=census.n_connected,
        n_edges=census.n_edges,
        runs=1,
        steps=options.iterations + 1,
        work=2 * census.n_edges,
        **fields,
    )


METHODS: dict[MethodName, Method] = {
    "flow": Flow(),
    "profile": Profile(),
    "paper": Paper(),
    "expected": Expected(),
}
