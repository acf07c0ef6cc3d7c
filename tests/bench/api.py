"""Time the Python interface beside its peers: the best of 3, in milliseconds."""

import statistics
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from regress import Linear, fit

rng = np.random.default_rng(1)


def show(title, calls):
    times = (f"{name} {1000 * min(timeit.repeat(call, number=1, repeat=3)):.3g}" for name, call in calls.items())
    print(f"{title:40}", *times, sep="  ")


def whole_report(ols, *arguments, **options):
    return str(ols(*arguments, **options).summary())


print("\nFrom Python, the best of 3, in milliseconds:")
for count in (100, 1_000_000):
    for form, decimals in (("4 decimals", 4), ("17 digits", 20)):
        frame = pd.DataFrame(rng.uniform(-1000, 1000, (count, 4)).round(decimals), columns=[*"abcy"])
        frame["k"] = rng.choice([*"pqrstu"], count)
        arrays, lists = [frame.a.to_numpy(), frame.y.to_numpy()], [frame.a.tolist(), frame.y.tolist()]
        assert np.isclose(Linear(*lists).slope, np.polyfit(*arrays, 1)[0])
        calls = {"Linear, lists": partial(Linear, *lists), "statistics": partial(statistics.linear_regression, *lists)}
        show(
            f"{count:,} x {form}",
            calls | {"Linear, arrays": partial(Linear, *arrays), "polyfit": partial(np.polyfit, *arrays, 1)},
        )
        for formula in ("y ~ a + b + c", "y ~ a + b + c + k"):
            ours, theirs = (
                partial(fit, frame, formula),
                lambda formula=formula, frame=frame: smf.ols(formula, frame).fit(),
            )
            assert np.isclose(ours().r2, theirs().rsquared)
            show(
                f"  {formula}, with its summary",
                {"fit": partial(whole_report, ours), "statsmodels": partial(whole_report, theirs)},
            )

x, y = rng.normal(size=(2, 1_000_000))
kinds = {
    "ordinary": (x, y),
    "float32": (np.float32(x), np.float32(y)),
    "1e-6": (x / 1e6, y / 1e6),
    "1e15": (x * 1e15, y * 1e15),
}
show("Linear on a million", {name: partial(Linear, *each) for name, each in kinds.items()})

with tempfile.TemporaryDirectory() as folder:
    frame[[*"abcy"]].to_csv(path := Path(folder, "table.csv"), index=False)
    command = [Path(sys.executable).with_name("regress"), "-j", "1", "-s", path]
    show(
        "A path, with its summary",
        {
            "fit": partial(whole_report, fit, path),
            "regress -j 1": partial(subprocess.run, command, stdout=subprocess.DEVNULL),
        },
    )
