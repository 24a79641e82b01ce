"""Finding snapshots in which one edge carries far more weight than it ever does."""

import numpy as np

from rwt.arrays import Floats, Ints
from rwt.sources.activity import PEAK_STEPS, Activities

_ROWS_AT_ONCE = 100  # so that the work stays in a processor's cache


def bursts(activities: Activities, phases: Ints, units: Floats) -> Floats:
    """Each snapshot's greatest Pearson residual: `(weight - usual) / sqrt(usual + 1)`.

    Weights count in `units`. An edge's usual weight comes from all the other snapshots of the
    same phase, since a burst may well outlast a snapshot's neighbours.
    """
    found = np.zeros(len(phases))
    order = np.argsort(phases, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(phases[order])) + 1):
        steps = np.sqrt(activities["heaviest"][rows] / units[rows]) / PEAK_STEPS
        peaks = activities["peaks"][rows]
        total, others = np.einsum("ij,i->j", peaks, steps), max(len(rows) - 1, 1)
        for part in (np.s_[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE)):
            roots = peaks[part] * steps[part, None]
            # Averaging the roots keeps one burst from hiding the next.
            usual = ((total - roots) / others) ** 2
            found[rows[part]] = ((roots**2 - usual) / np.sqrt(usual + 1)).max(axis=1)
    return np.maximum(found, 0)
