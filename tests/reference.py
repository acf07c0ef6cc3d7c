"""What a random job should give, from indicator columns and the oracle's fractions."""

import copy
import math
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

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
    needed += [*case.clusters, options.get("where", " ")[0]]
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


class Wald(NamedTuple):
    gaps: list  # for each restriction, its left side less its right
    covariance: list | None
    f: Fraction | None  # None unless that covariance is positive definite


def root_of_variance(variance):
    return None if variance < 0 else exact_root(Fraction(variance))


def is_positive_definite(matrix):
    while matrix:
        (pivot, *top), *rest = matrix
        if pivot <= 0:
            return False
        matrix = [[entry - first * above / pivot for entry, above in zip(line, top)] for first, *line in rest]
    return True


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
        self._solve()

    def _solve(self):
        case, rows = self.case, self.rows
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
        covariance = self.covariance() or []
        return self.in_order([root_of_variance(line[i]) for i, line in enumerate(covariance)])

    def covariance(self):
        options = self.case.options
        if "sigma" in options:
            return self.bread
        if not self.df:
            return None
        if not options.keys() & {"robust", "cluster", "hac"}:
            return [[self.rss / self.df * entry for entry in line] for line in self.bread]
        if not (factor := self._small_sample_factor()):
            return None
        pulls = [
            [w * e * dot(line, x) for line in self.bread] for x, w, e in zip(self.xs, self.weights, self.residuals)
        ]
        rows = range(len(pulls))
        shared = [[factor * dot([self._kernel(i, j) for j in rows], column) for column in zip(*pulls)] for i in rows]
        return self._products(pulls, shared)

    def _kernel(self, i, j):
        """How far the errors of two rows are allowed to be correlated."""
        if self.case.clusters:
            return any(self.rows[i][name] == self.rows[j][name] for name in self.case.clusters)
        return max(0, 1 - Fraction(abs(i - j), self.case.options.get("hac", 0) + 1))

    def durbin_watson(self):
        scaled = [e * oracle.root(w) for e, w in zip(self.residuals, self.weights)]
        return sum((a - b) ** 2 for a, b in pairwise(scaled)) / self.rss if self.rss else None

    def test_equations(self, equations):
        """As `_wald`, or None if the rows do not determine them."""
        vectors = [[multiples.get(column, 0) for column in self.columns] for multiples, _ in equations]
        if len(oracle.independent([*self.matrix, *vectors])) > len(self.kept):
            return None
        return self._wald([[vector[place] for place in self.kept] for vector in vectors], [c for _, c in equations])

    def test_term(self, term):
        """Fit again with the term's columns last, so that those kept are what it adds to all the others."""
        places = [place for place in self.printed if set(dict(self.columns[place])) == set(term)]
        order = sorted(range(len(self.columns)), key=places.__contains__)
        other = copy.copy(self)
        other.kept = [order[i] for i in oracle.independent([[x[place] for place in order] for x in self.matrix])]
        other._solve()
        vectors = [[int(place == kept) for kept in other.kept] for place in places if place in other.kept]
        return other._wald(vectors, [0] * len(vectors))

    def _wald(self, vectors, values):
        gaps = [dot(vector, self.values) - value for vector, value in zip(vectors, values)]
        if not (vectors and (covariance := self.covariance())):
            return Wald(gaps, None, None)
        matrix = [[dot(a, [dot(line, b) for line in covariance]) for b in vectors] for a in vectors]
        if not is_positive_definite(matrix):
            return Wald(gaps, matrix, None)
        return Wald(gaps, matrix, dot(gaps, [dot(line, gaps) for line in oracle.inverse(matrix)]) / len(gaps))

    def _small_sample_factor(self):
        rows, effects, clusters = self.rows, self.case.effects, self.case.clusters

        def count(*names):
            return len({tuple(row[name] for name in names) for row in rows})

        def is_alone(row):
            return any(sum(other[name] == row[name] for other in rows) == 1 for name in effects)

        while any(map(is_alone, rows)):
            rows = [row for row in rows if not is_alone(row)]
        n, rank = len(rows), len(rows) - self.df
        if not clusters:
            return Fraction(n, self.df)
        fewest = min(map(count, clusters))
        if fewest < 2:
            return None
        crossed = [name for name in effects if all(count(name, cluster) > count(name) for cluster in clusters)]
        if len(crossed) < len(effects):
            slopes = len(set(self.kept) & set(self.printed))
            rank = min(rank, slopes + 1 + sum(count(name) - 1 for name in crossed))
        return Fraction(fewest * (n - 1), (fewest - 1) * (n - rank))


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
