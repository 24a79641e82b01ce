"""The methods. Threads and workers ask these objects how to plan, walk and summarise."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from rwt.graph import Graph
from rwt.options import MAX_RUN_ITERATIONS, MethodName, WalkOptions
from rwt.score import metric_of
from rwt.walk import flow, sampled
from rwt.walk.census import Census, census_of
from rwt.walk.flow import rules
from rwt.walk.plan import Plan, Progress, Tally
from rwt.walk.record import layout_of
from rwt.walk.sampled import sizes
from rwt.walk.shards import Mail, Shard, StepResult

PAPER_QUANTILE = 0.2


class Method(ABC):
    """`rwt.walk` outlines how these calls follow each other."""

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
        return self.plan_for(census_of(graph, options), options)

    def further(self, plan: Plan, found: bytes) -> Plan | None:
        """The runs that bring the noise of a first record down, unless the runs were given."""
        options, metric = plan.options, metric_of(plan.options)
        if options.runs or metric.most_growth == 1:
            return None
        plain = np.frombuffer(found, layout_of(options).plain, 1)[0]
        runs = math.ceil(plan.runs * metric.growth(plain, options.iterations))
        runs = min(runs, MAX_RUN_ITERATIONS // options.iterations)
        if runs <= plan.runs:
            return None
        return replace(self._with_runs(plan, runs - plan.runs), first_run=plan.runs)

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

    @abstractmethod
    def _with_runs(self, plan: Plan, runs: int) -> Plan: ...


class Sampled(Method):
    """The walkers of all runs move together, in each step."""

    def walk(self, graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
        return sampled.threads.walk(graph, plan, threads, progress)

    def step(self, plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
        return sampled.exchange.step_shard(plan, shard, step, mail)

    def summarise(self, plan: Plan, tallies: Sequence[Tally]) -> bytes:
        whole = np.concatenate(tallies, axis=1)
        counts, curves = (
            (plan.n_nodes, plan.n_edges, whole.shape[1]),
            sampled.rates.curves_of(plan, whole),
        )
        return layout_of(plan.options).join(counts, curves, {}, plan.layers)

    def tally_shape(self, plan: Plan) -> tuple[int, ...]:
        return sizes.tally_shape(plan)

    def _with_runs(self, plan: Plan, runs: int) -> Plan:
        return replace(plan, runs=runs, work=2 * plan.n_edges * runs)


class Paper(Sampled):
    """One run with one threshold, as published."""

    def plan_for(self, census: Census, options: WalkOptions) -> Plan:
        """The threshold is `sorted(degrees)[n // 5]`, unless the options give another."""
        threshold = options.threshold or 0
        if options.threshold is None and (nodes := census.n_nodes):
            quantile = PAPER_QUANTILE if options.quantile is None else options.quantile
            # Rounding first keeps 0.29 * 100 from flooring to 28.
            position = min(math.floor(round(quantile * nodes, 6)), nodes - 1)
            degrees, counts = zip(*sorted(census.degrees.items()), strict=True)
            threshold = degrees[sum(passed <= position for passed in accumulate(counts))]
        plan = replace(_one_run(census, options), thresholds=(float(math.floor(threshold)),))
        return self._with_runs(plan, options.runs or 1)


class Profile(Sampled):
    """Three thresholds that follow the mean degree, and runs until the noise is low."""

    FIRST_WALKERS, MAX_FIRST_RUNS = 2_000_000, 1_024

    def plan_for(self, census: Census, options: WalkOptions) -> Plan:
        arcs = census.entries
        thresholds = rules.degree_thresholds(arcs, census.n_connected)
        runs = min(math.ceil(self.FIRST_WALKERS / arcs), self.MAX_FIRST_RUNS) if arcs else 1
        return self._with_runs(
            replace(_one_run(census, options), thresholds=thresholds), options.runs or runs
        )


class Flow(Method):
    """Expected numbers of walkers. In method flow they carry headings, in each of the layers."""

    def plan(self, graph: Graph, options: WalkOptions) -> Plan:
        plan = super().plan(graph, options)
        if graph.labels and options.flow_version == 1:
            return replace(
                plan, labels=flow.labels.version_1_parts(graph, graph.labels, options.iterations)
            )
        if graph.labels and options.flow_version:
            is_directed = any(kind == rules.ALONG for kind, _, _ in plan.views)
            return replace(plan, labels=flow.labels.label_parts(graph, graph.labels, is_directed))
        return plan

    def plan_for(self, census: Census, options: WalkOptions) -> Plan:
        views = [(rules.PLAIN, census.entries, 0.0)]
        if census.facts != (census.entries, 0, 1.0, 1.0):  # a plain graph's plan needs no Numba
            facts, version = flow.views.Facts(*census.facts), options.flow_version
            views = flow.views.plan_views(facts, census.size_sums(), census.entries, version)
        plan = replace(_one_run(census, options), views=tuple(views), runs=options.runs or 1)
        first = rules.view_rules(plan)[0]
        work = plan.work * len(views) * rules.row_bytes(first) // rules.NARROW_ROW
        return self._with_runs(replace(plan, run_steps=first.steps, work=work), first.runs)

    def walk(self, graph: Graph, plan: Plan, threads: int, progress: Progress) -> Tally:
        return flow.threads.walk(graph, plan, threads, progress)

    def step(self, plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
        return flow.exchange.step_shard(plan, shard, step, mail)

    def summarise(self, plan: Plan, tallies: Sequence[Tally]) -> bytes:
        return flow.summary.summarise_plan(plan, np.concatenate(tallies))

    def tally_shape(self, plan: Plan) -> tuple[int, ...]:
        return (sum(map(rules.view_columns, rules.view_rules(plan))),)

    def _with_runs(self, plan: Plan, runs: int) -> Plan:
        """Runs follow each other."""
        return replace(plan, runs=runs, steps=runs * plan.run_steps)


def _one_run(census: Census, options: WalkOptions) -> Plan:
    return Plan(
        options=options,
        n_nodes=census.n_nodes,
        n_connected=census.n_connected,
        n_edges=census.n_edges,
        layers=census.layers,
        run_steps=options.iterations + 1,
        steps=options.iterations + 1,
        work=census.entries,
    )


METHODS: dict[MethodName, Method] = {
    "flow": Flow(),
    "profile": Profile(),
    "paper": Paper(),
    "expected": Flow(),
}
