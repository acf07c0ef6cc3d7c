"""What a random job should give, from indicator columns and the oracle's fractions."""

import math
from fractions import Fraction

import coding
import oracle
from cases import RESPONSES, VARIABLES

TESTS = {None: lambda row: True, "x > -5": lambda row: row["x"] > -5, "e != 'e1'": lambda row: row["e"] != "e1"}


def dot(a, b):
    return sum(p * q for p, q in zip(a, b))


def weight_of(case, row):
    return case.weight.value(row)


def response_of(case, row):
    return RESPONSES[case.response].of(row["y"])


def has_values(row, names):
    return all(row[name] is not None for name in names if name in row)


def is_complete(case, row):
    """Whether the row has every value in use, and passes the test."""
    options = case.options
    needed = [*case.variables, "y", *case.key.columns, *case.weight.columns]
    needed += [options.get("cluster"), options.get("where", " ")[0]]
    return has_values(row, needed) and TESTS[options.get("where")](row)


def used_rows(case):
    return [row for row in case.rows if is_complete(case, row) and weight_of(case, row)]


def levels_of(case):
    rows = used_rows(case)
    categories = [*(name for name in case.predictors if name in coding.CATEGORIES), *case.effects]
    return {name: sorted({VARIABLES[name].value(row) for row in rows}) for name in categories}


def value_of(column, row):
    """Of a column of the design, which is some (variable, level) pairs."""
    values = [(VARIABLES[variable].value(row), level) for variable, level in column]
    return Fraction(math.prod(value if level is None else value == level for value, level in values))


class Undetermined(Exception):
    pass


class Fit:
    """Of some of a case's rows."""

    def __init__(self, case, rows):
        self.case, self.rows, levels = case, rows, levels_of(case)
        if not rows or any(len(levels[name]) < 2 for name in case.predictors & set(levels)):
            raise Undetermined
        printed = coding.columns_of(case.tree, levels)
        hidden = [((name, level),) for name in case.effects for level in levels[name]]
        printed = [column for column in printed if column or not hidden]
        self.columns = hidden + printed
        self.matrix, self.weights = [*map(self.design_row, rows)], [weight_of(case, row) for row in rows]
        self.kept = oracle.independent(self.matrix)
        self._refuse_dependence(len(hidden), levels)
        self.printed = sorted(range(len(hidden), len(self.columns)), key=lambda place: not self.columns[place])
        self.xs = [[x[place] for place in self.kept] for x in self.matrix]
        self.bread = oracle.inverse(
            self._products([[w * v for v in x] for x, w in zip(self.xs, self.weights)], self.xs)
        )
        self.ys = [response_of(case, row) for row in rows]
        right = [sum(w * x[i] * y for x, w, y in zip(self.xs, self.weights, self.ys)) for i in range(len(self.kept))]
        self.values = [dot(line, right) for line in self.bread]
        self.residuals = [y - dot(x, self.values) for x, y in zip(self.xs, self.ys)]
        self.rss = dot(self.weights, [e * e for e in self.residuals])
        self.df = len(rows) - len(self.kept)

    def design_row(self, row):
        return [value_of(column, row) for column in self.columns]

    @staticmethod
    def _products(left, right):
        return [[dot(a, b) for b in zip(*right)] for a in zip(*left)]

    def _refuse_dependence(self, hidden, levels):
        numeric = [i for i, column in enumerate(self.columns) if not any(level for _, level in column)]
        if len(self.rows) < len(numeric):
            raise Undetermined
        for place in set(numeric) - set(self.kept):
            beside_effects = oracle.independent([[*x[:hidden], x[place]] for x in self.matrix])
            if not hidden or hidden in beside_effects:
                raise Undetermined
        for name in self.case.predictors & set(levels):  # a group needs the level from which the others are measured
            terms = {frozenset(variable for variable, _ in column) for column in self.columns}
            coded = [
                {dict(column)[name] for column in self.columns if set(dict(column)) == term}
                for term in terms
                if name in term
            ]
            baseline = levels[name][0]
            if any(baseline not in each for each in coded) and baseline not in map(VARIABLES[name].value, self.rows):
                raise Undetermined

    def in_order(self, values):
        by_place = dict(zip(self.kept, values))
        return [by_place.get(place) for place in self.printed]

    @property
    def r2(self):
        ys, has_mean = self.ys, coding.terms_of(self.case.tree)[0]
        mean = dot(self.weights, ys) / sum(self.weights) if has_mean else 0
        total = dot(self.weights, [(y - mean) ** 2 for y in ys])
        return 1 - self.rss / total if total else None

    def fitted(self, row):
        """None where the rows do not determine it."""
        x, levels = self.design_row(row), levels_of(self.case)
        is_new = any(VARIABLES[name].value(row) not in levels[name] for name in levels)
        if is_new or len(oracle.independent([*self.matrix, x])) > len(self.kept):
            return None
        return dot([x[place] for place in self.kept], self.values)

    def roots(self, row, y):
        """Each x, ascending, at which the fit is y, with the row's other columns. No term's degree in x is above 2."""
        heights = [self.fitted(row | {"x": Fraction(x)}) for x in (-1, 0, 1)]
        if None in heights:
            return []
        before, middle, after = heights
        a, b, c = (before + after) / 2 - middle, (after - before) / 2, middle - y
        if not a:
            return [-c / b] if b else []
        if b * b < 4 * a * c:
            return []
        width = exact_root(b * b - 4 * a * c)
        return sorted({(-b - width) / (2 * a), (-b + width) / (2 * a)})

    def central_root(self, row, y):
        mean = dot(self.weights, [fitted_row["x"] for fitted_row in self.rows]) / sum(self.weights)
        return min(self.roots(row, y), key=lambda x: abs(x - mean), default=None)

    def leverage(self, row):
        x = [self.design_row(row)[place] for place in self.kept]
        return weight_of(self.case, row) * dot(x, [dot(line, x) for line in self.bread])

    def errors(self):
        variances = self._variances()
        return self.in_order([variance and oracle.root(variance) for variance in variances] if variances else [])

    def _variances(self):
        options = self.case.options
        if "sigma" in options:
            return [line[i] for i, line in enumerate(self.bread)]
        if not self.df:
            return None
        if "robust" not in options and "cluster" not in options:
            return [self.rss / self.df * line[i] for i, line in enumerate(self.bread)]
        scores = {}
        for i, (row, x, w, e) in enumerate(zip(self.rows, self.xs, self.weights, self.residuals)):
            own = scores.setdefault(row[options["cluster"]] if "cluster" in options else i, [0] * len(x))
            own[:] = [total + w * e * value for total, value in zip(own, x)]
        factor = self._small_sample_factor()
        return factor and [factor * sum(dot(line, score) ** 2 for score in scores.values()) for line in self.bread]

    def _small_sample_factor(self):
        rows, effects, cluster = self.rows, self.case.effects, self.case.options.get("cluster")

        def count(*names):
            return len({tuple(row[name] for name in names) for row in rows})

        def is_alone(row):
            return any(sum(other[name] == row[name] for other in rows) == 1 for name in effects)

        while any(map(is_alone, rows)):
            rows = [row for row in rows if not is_alone(row)]
        n, rank = len(rows), len(rows) - self.df
        if not cluster:
            return Fraction(n, self.df)
        if count(cluster) < 2:
            return None
        crossed = [name for name in effects if count(name, cluster) > count(name)]
        if len(crossed) < len(effects):
            slopes = len(set(self.kept) & set(self.printed))
            rank = min(rank, slopes + 1 + sum(count(name) - 1 for name in crossed))
        return Fraction(count(cluster) * (n - 1), (count(cluster) - 1) * (n - rank))


def exact_root(square):
    """Exact if it is rational, and else good to 150 digits."""
    guess = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    return guess if guess**2 == square else oracle.root(square)


def scores(pairs):
    """n, rss, rmse and r2 of some pairs of an observed value and a predicted one."""
    if not pairs:
        return [0, None, None, None]
    n = len(pairs)
    rss = sum((y - Fraction(fitted)) ** 2 for y, fitted in pairs)
    mean = sum(y for y, _ in pairs) / n
    total = sum((y - mean) ** 2 for y, _ in pairs)
    return [n, rss, exact_root(rss / n), 1 - rss / total if total else None]


def fit_or_none(case, rows):
    try:
        return Fit(case, rows)
    except Undetermined:
        return None


def key_of(case, row):
    """None for a row that lacks its key."""
    return case.key.value(row) if has_values(row, case.key.columns) else None


def fits_of(case):
    """For each group that has a row to fit, its fit or None."""
    rows = used_rows(case)
    keys = sorted({key_of(case, row) for row in rows})
    return {key: fit_or_none(case, [row for row in rows if key_of(case, row) == key]) for key in keys}
