"""Numbers in cells."""

import numpy as np
import pytest

from rwt.readers.text.values import Fields


@pytest.mark.parametrize("form", ["{!r}", "{:.18e}", "{:.3f}", "{:.25f}", "{:.0f}", "{:G}"])
def test_numbers_have_the_bits_that_python_gives_them(form):
    rng = np.random.default_rng(0)
    values = rng.normal(size=5_000) * 10.0 ** rng.integers(-45, 45, 5_000)
    texts = [*map(form.format, values.tolist()), "9007199254740993"]
    assert Fields.of(texts).numbers().tolist() == list(map(float, texts))


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("35%", "", 0.35),
        ("0,5", "", 0.5),
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1.234", ",", 1234),
        ("1.234,5", "", 1234.5),
        ("1,234,567", "", 1234567),
        ("1\N{NO-BREAK SPACE}234", "", 1234),
        ("\N{MINUS SIGN}2", "", -2),
        *((text, "", 5e-324) for text in ("1e-999", "2.5e-1234", "1E-12345")),
        ("TRUE", "", 1),
        ("-Inf", "", -np.inf),
        *((text, "", -7) for text in ("1,234", "1.2.3", "1e", "e5", "2024-01-02", "1_0", "+")),
    ],
)
def test_numbers_are_read_as_people_write_them(text, decimal, value):
    assert set(Fields.of([text] * 200).numbers(decimal, otherwise=-7)) == {value}


def test_a_missing_value_is_nan():
    assert np.isnan(Fields.of(["", "NA", "#DIV/0!", ".", "nan"]).numbers(otherwise=0)).all()
