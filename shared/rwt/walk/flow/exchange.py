"""One shard's step of a flow, from bytes to bytes. How they travel is the cluster's business.

A shard publishes notices, which every shard reads: its tally, its nodes' rows in each view, and at
first its sample of wedges. Its one letter is to itself, with its nodes' chances to be no sink.
"""

import numpy as np

from rwt.arrays import Array
from rwt.frames import decode_frames, encode_frame
from rwt.graph import read_only
from rwt.native.floats import WIDTH
from rwt.walk.flow.headings import FIRST_WITH_MOMENTUM
from rwt.walk.flow.kernel import State
from rwt.walk.flow.rows import View
from rwt.walk.flow.rules import (
    CLOSED,
    CURVES,
    Rules,
    row_bytes,
    tally_columns,
    view_columns,
    view_rules,
)
from rwt.walk.flow.threads import step_range
from rwt.walk.flow.views import lists_of, make_view
from rwt.walk.flow.wedges import closed_weight, draw_wedges
from rwt.walk.plan import Plan
from rwt.walk.shards import Mail, Shard, StepResult


def step_shard(plan: Plan, shard: Shard, step: int, mail: Mail) -> StepResult:
    """Take each view through one step. The same arguments always give the same bytes."""
    all_rules = view_rules(plan)
    rules, views = all_rules[0], _kept_views(plan, all_rules, shard, mail)
    nodes, iteration, size = shard.lists.n_nodes, step % rules.steps, row_bytes(rules)
    groups = nodes // WIDTH + 1
    # The kernel reads whole groups of rows, so the last shard's notice is longer.
    published = nodes + WIDTH * shard.is_last
    tally = np.zeros((len(views), view_columns(rules)))
    before = np.zeros((len(views), 1, tally_columns(rules)))
    letter = mail.space("no_sink", len(views) * groups * CURVES * WIDTH * 4)
    no_sink = np.frombuffer(letter, np.float32).reshape(len(views), groups, CURVES, WIDTH)
    later = np.asarray(mail.space("rows", len(views) * (groups + 1) * WIDTH * size))
    later = later.reshape(len(views), 1, -1, size)
    later.fill(0)
    if iteration:
        before += np.frombuffer(mail.notices("tally")).reshape(-1, *before.shape).sum(axis=0)
    else:
        no_sink.fill(0)
    if 0 < iteration <= rules.iterations:
        mail.own_letter(letter)

    notices: dict[str, Array] = {}
    for number, view in enumerate(views):
        channel = f"rows{number}"
        notices[channel] = later[number, 0, :published]
        if rules.settled and iteration >= FIRST_WITH_MOMENTUM:
            mail.recall(channel, _as_bytes(notices[channel]))
        earlier = np.frombuffer(mail.notices(channel) if iteration else bytes(size), np.uint8)
        state = State(
            read_only(earlier.reshape(1, -1, size)), later[number], no_sink[number], before[number]
        )
        tally[number] = step_range(all_rules[number], view, state, step, (0, nodes))
    if rules.settled and step == 0:  # a first row of zeros keeps the notice from being empty
        notices["wedges"] = np.pad(draw_wedges(rules, views[0]), ((1, 0), (0, 0)))
    elif rules.settled and step == 1:
        wedges = read_only(np.frombuffer(mail.notices("wedges"), np.int32).reshape(-1, 3))
        tally[0, CLOSED] = closed_weight(views[0], wedges)

    whole = tally.reshape(-1).astype(np.int64)
    if iteration == rules.steps - 1:
        return StepResult(whole, iter([]), {})
    notices["tally"] = tally[:, : tally_columns(rules)].copy()
    letters = [(shard.index, [letter])] if iteration < rules.iterations else []
    return StepResult(whole, iter(letters), {name: _as_bytes(it) for name, it in notices.items()})


def _as_bytes(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _kept_views(plan: Plan, all_rules: list[Rules], shard: Shard, mail: Mail) -> list[View]:
    """The arrays that the further views add to the plain one are kept from step to step."""
    lists = lists_of(shard.lists)

    def view(number: int) -> View:
        kind, _, mean = plan.views[number]
        return make_view(lists, shard.first_node, kind, mean, all_rules[number])

    def make() -> list[memoryview]:
        parts = []
        for further in map(view, range(1, len(plan.views))):
            pairs = ((getattr(further, name), getattr(plain, name)) for name in names)
            parts += encode_frame(None if np.may_share_memory(a, b) else a for a, b in pairs)
        return parts

    plain, names = view(0), View._fields[1:]
    frames = decode_frames(mail.kept("views", make)) if plan.views[1:] else ()
    kept = (zip(names, frame.arrays, strict=True) for frame in frames)
    return [plain, *(plain._replace(**{n: a for n, a in each if a is not None}) for each in kept)]
