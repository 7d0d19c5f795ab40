import re

import numpy as np
import pytest
from layers.helpers import normal

from minigan.study.checks import likely_slip

SQUARE, WIDE, KERNEL = normal(4, 4), normal(3, 5), normal(3, 3, 2, 4)


@pytest.mark.parametrize(
    ("got", "expected", "slip"),
    [
        (-WIDE, WIDE, "sign is wrong"),
        (np.float32(-WIDE), WIDE, "sign is wrong"),
        (WIDE * 3, WIDE, "too large by a constant factor of 3, the batch size"),
        (WIDE / -2, WIDE, "too small by a constant factor of 2: .*sign is wrong too"),
        (WIDE * 0.7, WIDE, "constant factor of 0.7"),
        (6.0, 2.0, "factor of 3"),
        (SQUARE.T, SQUARE, "transposed"),
        (WIDE.T, WIDE, "transposed"),
        (WIDE.T.reshape(3, 5), WIDE, "transposed, then reshaped"),
        (KERNEL[::-1, ::-1], KERNEL, "flipped along axis 0 and 1"),
        (WIDE, WIDE.sum(0), "sum over axis 0 is missing"),
        (KERNEL, KERNEL.sum((0, 1, 2)), r"sum over axes \(0, 1, 2\) is missing"),
        (WIDE.sum(1), WIDE, "summed over axis 1"),
        (WIDE.ravel(), WIDE, "reshape"),
        (WIDE, WIDE - WIDE.mean(0), "sum over the batch"),
        (WIDE + 1, WIDE, "off by 1"),
        (WIDE, np.maximum(WIDE, 0), "mask may be missing"),
        (abs(WIDE), WIDE, "some signs"),
        (WIDE * np.inf, WIDE, "not finite"),
        (None, WIDE, "None"),
    ],
)
def test_patterns(got, expected, slip):
    assert re.search(slip, likely_slip(got, expected, batch=3))


@pytest.mark.parametrize(
    ("got", "expected"),
    [(WIDE, WIDE), (np.float32(WIDE), WIDE), (normal(3, 5, seed=1), WIDE), (1.3, 1.7), ([], [])],
)
def test_no_guess_without_a_pattern(got, expected):
    assert likely_slip(got, expected) is None
