"""Least squares in plain fractions, as a textbook has it. It shares no code with the product."""

from decimal import Context, Decimal
from fractions import Fraction


def inverse(matrix):
    """By Gauss-Jordan elimination; None if the matrix is singular."""
    size = len(matrix)
    rows = [[Fraction(v) for v in row] + [Fraction(i == j) for j in range(size)] for i, row in enumerate(matrix)]
    for k in range(size):
        pivot = next((i for i in range(k, size) if rows[i][k]), None)
        if pivot is None:
            return None
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [v / rows[k][k] for v in rows[k]]
        rows = [row if i == k else [a - row[k] * b for a, b in zip(row, rows[k])] for i, row in enumerate(rows)]
    return [row[size:] for row in rows]


def fit(xs, ys, weights=None):
    """The coefficients and their standard errors (to 150 digits), or None. Add a column of ones for an intercept."""
    rows = [(x, y, w) for x, y, w in zip(xs, ys, weights or [1] * len(ys)) if w]
    terms = range(len(xs[0]))
    if not (inverted := inverse([[sum(w * x[i] * x[j] for x, _, w in rows) for j in terms] for i in terms])):
        return None
    right = [sum(w * x[i] * y for x, y, w in rows) for i in terms]
    coefficients = [sum(a * b for a, b in zip(row, right)) for row in inverted]
    squares = sum(w * (y - sum(c * v for c, v in zip(coefficients, x))) ** 2 for x, y, w in rows)
    freedom = len(rows) - len(terms)
    return coefficients, [root(squares / freedom * inverted[i][i]) if freedom else None for i in terms]


def independent(xs, weights=None):
    """The places of the columns that are no combination of those before them."""
    rows = [x for x, w in zip(xs, weights or [1] * len(xs)) if w]
    kept, reduced = [], []
    for place, column in enumerate(zip(*rows)):
        column = [*map(Fraction, column)]
        for pivot, other in reduced:
            if share := column[pivot] / other[pivot]:
                column = [a - share * b for a, b in zip(column, other)]
        if any(column):
            kept.append(place)
            reduced.append((next(i for i, value in enumerate(column) if value), column))
    return kept


def fit_dropping(xs, ys):
    """The coefficients, with None for each column that depends on those before it, as R's lm has them."""
    kept = independent(xs)
    values = dict(zip(kept, fit([[x[place] for place in kept] for x in xs], ys)[0]))
    return [values.get(place) for place in range(len(xs[0]))]


def root(value):
    context = Context(150)
    return Fraction(context.sqrt(context.divide(Decimal(value.numerator), Decimal(value.denominator))))


def show(value, digits=None):
    if value is None:
        return "NA"
    if digits is None:
        return repr(float(value)).removesuffix(".0")
    if not value:
        return "0"
    exponent = len(str(abs(value.numerator))) - len(str(value.denominator)) + 1
    while abs(value) < Fraction(10) ** exponent:
        exponent -= 1
    figures = str(round(abs(value) / Fraction(10) ** (exponent - digits + 1)))
    exponent += len(figures) - digits
    suffix, point = ("", exponent + 1) if -4 <= exponent < digits else (f"e{exponent:+03d}", 1)
    figures, point = "0" * (1 - point) + figures, max(point, 1)
    return "-" * (value < 0) + f"{figures[:point]}.{figures[point:]}".rstrip("0").rstrip(".") + suffix
