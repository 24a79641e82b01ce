import numba
import numpy as np
import pytest
from scipy import stats

from rwt.native.lanes import LANES, store
from rwt.walk.draws import WALKER_STRIDE, first_walkers, node_words, pick_neighbours, subkey

SIDE = 65_536
AXES = ["seed", "run", "step", "node", "walker"]


@numba.njit
def picks(degree, places):
    """The neighbour chosen at each row of (seed, run, step, node, walker)."""
    found = np.empty(len(places) + LANES, np.int64)
    words = np.empty((2, LANES), np.uint32)
    for row, (seed, run, step, node, walker) in enumerate(places):
        word, salt = node_words(subkey(subkey(subkey(seed, 0), run), 1 + step), node)
        store(words, 0, word)
        store(words, LANES, salt)
        walkers = first_walkers(words[0, 0] + walker * WALKER_STRIDE)
        store(found, row, pick_neighbours(walkers, words[1, 0], degree))
    return found[: len(places)]


def along(axis):
    places = np.zeros((SIDE, len(AXES)), np.int64)
    places[:, AXES.index(axis)] = np.arange(SIDE)
    return places


def assert_uniform(values, cells):
    # Too even a spread is as wrong as too uneven a one.
    assert 1e-5 < stats.chisquare(np.bincount(values, minlength=cells)).pvalue < 1 - 1e-5


@pytest.mark.parametrize("degree", [2, 3, 7, 1000])
@pytest.mark.parametrize("axis", AXES)
def test_neighbour_choice_is_uniform(axis, degree):
    assert_uniform(picks(degree, along(axis)), degree)


def test_the_largest_degree_is_covered_evenly():
    assert_uniform(picks(2**31 - 1, along("walker")) >> 25, 64)


@pytest.mark.parametrize("distance", [1, 2, 8, 4096])
@pytest.mark.parametrize("changed", AXES)
@pytest.mark.parametrize("axis", ["node", "walker", "run"])
def test_draws_that_differ_in_one_thing_are_independent(axis, changed, distance):
    first = along(axis) * (distance + 1)
    second = first.copy()
    second[:, AXES.index(changed)] += distance
    assert_uniform(picks(32, first) * 32 + picks(32, second), 32 * 32)


def test_four_walkers_of_a_node_choose_independently():
    joint, places = 0, along("node")
    for walker in range(4):
        places[:, -1] = walker
        joint = joint * 6 + picks(6, places)
    assert_uniform(joint, 6**4)
