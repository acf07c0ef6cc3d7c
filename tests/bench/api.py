"""Time the Python interface beside statistics.linear_regression and numpy.polyfit."""

import statistics
import timeit
from functools import partial

import numpy as np

from regress import Linear

print("\nFrom Python, the best of 3, in milliseconds:")
rng = np.random.default_rng(1)
for count in (100, 1_000_000):
    for form, decimals in (("4 decimals", 4), ("17 digits", None)):
        x, y = rng.uniform(-1000, 1000, (2, count))
        arrays = (x.round(decimals), y.round(decimals)) if decimals else (x, y)
        lists = [array.tolist() for array in arrays]
        calls = {
            "Linear, lists": partial(Linear, *lists),
            "Linear, arrays": partial(Linear, *arrays),
            "statistics, lists": partial(statistics.linear_regression, *lists),
            "polyfit, arrays": partial(np.polyfit, *arrays, 1),
        }
        assert np.isclose(Linear(*lists).slope, np.polyfit(*arrays, 1)[0])
        times = (f"{name} {1000 * min(timeit.repeat(call, number=1, repeat=3)):.3g}" for name, call in calls.items())
        print(f"{count:>9,} x {form:11}", *times, sep="  ")
