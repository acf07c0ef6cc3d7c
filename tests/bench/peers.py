"""What people would write instead: `peers.py NAME FILE [ARGUMENT...]`. Each prints what regress would."""

import sys


def _normal_equations(data):
    import numpy as np

    products, totals = data.T @ data, data.sum(axis=0)
    normal = np.block([[products[:-1, :-1], totals[:-1, None]], [totals[:-1], len(data)]])
    return np.linalg.solve(normal, np.append(products[:-1, -1], totals[-1]))


def with_polars(path, separator=",", columns=None):
    import polars as pl

    source = sys.stdin.buffer if path == "-" else path
    if columns:
        table = pl.read_csv(
            source, separator=separator, columns=columns.split(","), null_values="NA", decimal_comma=separator == ";"
        )
        table = table.drop_nulls()
    else:
        table = pl.read_csv(source, separator=separator, has_header=False)
    print(*_normal_equations(table.to_numpy()))


def with_polars_rows(path, other=None):
    """Residuals, or with another table, predictions for that."""
    import polars as pl

    table = pl.read_csv(path)
    *slopes, intercept = _normal_equations(table.select("a", "b", "c", "y").to_numpy())
    fitted = sum(pl.col(name) * slope for name, slope in zip("abc", slopes)) + intercept
    rows = pl.scan_csv(other) if other else table.lazy()
    rows.with_columns(fitted=fitted, **({} if other else {"residual": pl.col("y") - fitted})).sink_csv(
        sys.stdout.buffer
    )


def with_polars_responses(path, count):
    """The last columns are all responses."""
    import numpy as np
    import polars as pl

    data = pl.read_csv(path, has_header=False).to_numpy()
    width = data.shape[1] - int(count)
    products, totals = data[:, :width].T @ data, data.sum(axis=0)
    normal = np.block([[products[:, :width], totals[:width, None]], [totals[:width], len(data)]])
    for coefficients in np.linalg.solve(normal, np.vstack([products[:, width:], totals[width:]])).T:
        print(*coefficients)


def with_hac(path, lags):
    import pandas as pd
    from statsmodels.regression.linear_model import OLS

    table = pd.read_csv(path, usecols=[*"abcy"], engine="pyarrow")
    errors = {"maxlags": int(lags), "use_correction": True}
    fit = OLS(table.y, table[[*"abc"]].assign(intercept=1.0)).fit(cov_type="HAC", cov_kwds=errors)
    print(*fit.params, *fit.bse)


def with_duckdb(path):
    import duckdb

    table = f"read_csv('{path}', header=false, columns={{'x': 'DOUBLE', 'y': 'DOUBLE'}})"
    print(*duckdb.sql(f"select regr_slope(y, x), regr_intercept(y, x) from {table}").fetchall()[0])


def with_duckdb_groups(path):
    import duckdb

    query = f"select firm, regr_slope(y, a), regr_intercept(y, a) from read_csv('{path}') group by firm order by firm"
    duckdb.sql(f"set enable_progress_bar = false; copy ({query}) to '/dev/stdout' (header false, use_tmp_file false)")


def with_loadtxt(path, separator=","):
    import numpy as np

    data = np.loadtxt(sys.stdin if path == "-" else path, delimiter=None if separator == " " else separator)
    response = data[:, -1].copy()
    data[:, -1] = 1
    print(*np.linalg.lstsq(data, response)[0])


def with_statsmodels(path, window):
    import pandas as pd
    from statsmodels.regression.rolling import RollingOLS

    table = pd.read_csv(path)
    fits = RollingOLS(table.y, table[["a", "b"]].assign(intercept=1.0), window=int(window)).fit(params_only=True)
    pd.concat([table, fits.params], axis=1).to_csv(sys.stdout, index=False)


def with_polars_ds(path, window):
    import polars as pl
    import polars_ds

    fits = polars_ds.rolling_lin_reg("a", "b", target="y", window_size=int(window), add_bias=True)
    table = pl.read_csv(path).with_columns(fit=fits.struct.field("coeffs"))
    table.with_columns(pl.col("fit").list.get(i).alias(f"fit{i}") for i in range(3)).drop("fit").write_csv(
        sys.stdout.buffer
    )


if __name__ == "__main__":
    globals()[f"with_{sys.argv[1]}"](*sys.argv[2:])
