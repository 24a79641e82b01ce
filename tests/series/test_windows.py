import numpy as np
import pytest

from rwt.analysis.series.windows import medians, neighbourhoods


@pytest.mark.parametrize("reach", [1, 7, 33])
@pytest.mark.parametrize("width", [1, 1_200])
def test_medians_over_windows_are_numpys(reach, width):
    values = np.random.default_rng(reach).integers(-9, 9, (80, width)).astype(np.float32)
    starts, stops = neighbourhoods(np.array([0, 3, 80]), reach)
    windows = [values[start:stop] for start, stop in zip(starts, stops, strict=True)]
    assert np.array_equal(medians(values, starts, stops), [np.median(w, axis=0) for w in windows])
    others = [np.delete(each, at - starts[at], axis=0) for at, each in enumerate(windows)]
    found = medians(values, starts, stops, others=True)
    assert np.array_equal(found, [np.median(each, axis=0) for each in others])
