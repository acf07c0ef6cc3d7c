"""What people would write instead: `peers.py NAME FILE [SEPARATOR [COLUMNS]]`. Each prints coefficients."""

import sys


def with_polars(path, separator=",", columns=None):
    import numpy as np
    import polars as pl

    source = sys.stdin.buffer if path == "-" else path
    if columns:
        names = columns.split(",")
        table = pl.read_csv(
            source, separator=separator, columns=names, null_values="NA", decimal_comma=separator == ";"
        )
        table = table.drop_nulls()
    else:
        table = pl.read_csv(source, separator=separator, has_header=False)
    data = table.to_numpy()
    products, totals = data.T @ data, data.sum(axis=0)
    normal = np.block([[products[:-1, :-1], totals[:-1, None]], [totals[:-1], len(data)]])
    return np.linalg.solve(normal, np.append(products[:-1, -1], totals[-1]))


def with_duckdb(path):
    import duckdb

    table = f"read_csv('{path}', header=false, columns={{'x': 'DOUBLE', 'y': 'DOUBLE'}})"
    return duckdb.sql(f"select regr_slope(y, x), regr_intercept(y, x) from {table}").fetchall()[0]


def with_loadtxt(path, separator=","):
    import numpy as np

    data = np.loadtxt(sys.stdin if path == "-" else path, delimiter=None if separator == " " else separator)
    response = data[:, -1].copy()
    data[:, -1] = 1
    return np.linalg.lstsq(data, response)[0]


if __name__ == "__main__":
    print(*globals()[f"with_{sys.argv[1]}"](*sys.argv[2:]))
