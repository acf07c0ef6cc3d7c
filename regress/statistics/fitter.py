"""From one group's sums to its fit, or to the reason that it has none."""

from typing import TYPE_CHECKING

from regress.core.errors import Damaged, RegressError, counted, listed, quoted
from regress.solver import Dependent
from regress.solver.solution import CERTAIN_TERMS, Accuracy, Problem, RoundedTerms, solve
from regress.statistics.linear_fit import LinearFit
from regress.sums.triangle import CONSTANT, Sums
from regress.terms.design import Design

if TYPE_CHECKING:
    from regress.sums.absorb import LevelVectors
    from regress.sums.levels import Tables


class Fitter:
    """`rounded` is the columns that look like doubles."""

    def __init__(self, design: Design, rounded: frozenset[int], need: Accuracy) -> None:
        self.design = design
        self.need = need
        self.suspects = _suspects(design, rounded)
        spans = [*design.effects, *design.terms]
        # Where a term's columns depend on each other, the last is dropped. That should be the chosen baseline's.
        blamed = [place for span in spans for place in sorted(span.places, key=design.named_baselines.__contains__)]
        self.places = [CONSTANT] * design.has_intercept + blamed
        self._optional = frozenset(place for span in spans if span.codings for place in span.places)
        movable = design.effects or ([] if design.model.absorbed else design.terms)
        self._diagonal = max((span.places for span in movable if span.codings), key=len, default=range(0))

    def fit(self, sums: Sums, tables: "Tables") -> LinearFit:
        design = self.design
        self.refuse_few_rows(sums.n)
        problem, effects = Problem(sums, self.places, self._optional, self._diagonal), None
        if design.levels or design.model.absorbed:
            from regress.sums.absorb import LevelVectors
            from regress.sums.expand import expanded

            self._refuse_lacking_baseline(tables)
            problem = problem._replace(sums=(sums := expanded(design, sums, tables)))
            if design.largest is not None:
                effects = LevelVectors(design.largest, design.spans, tables)
                between, is_exact = effects.between()
                problem = problem._replace(sums=sums - between, raw=None if is_exact else sums)
        while True:
            try:
                return self._solved(problem, sums, effects)
            except Dependent as found:
                if not effects or any(place in design.printed for place in found.others):
                    raise RegressError(self._explain(found)) from None
                # The effects alone explain this term, so it is NA and the other coefficients keep their meaning.
                problem = problem._replace(places=[place for place in problem.places if place != found.term])

    def _solved(self, problem: Problem, sums: Sums, effects: "LevelVectors | None") -> LinearFit:
        fit = LinearFit(self.design, sums, solve(problem, self.need, self.suspects), effects)
        if fit.df < 0:
            raise Damaged
        is_promised = (
            self.need != Accuracy.COEFFICIENTS and len(fit.solution.places) <= CERTAIN_TERMS and not problem.raw
        )
        if is_promised and not fit.solution.is_exact and fit.is_near_a_tie():
            return LinearFit(self.design, sums, solve(problem, Accuracy.EXACT), effects)
        return fit

    def refuse_few_rows(self, n: int) -> None:
        names = [name for name, place in zip(self.design.names, self.design.printed) if place not in self._optional]
        if n < max(1, len(names)):
            names = names or self.design.names
            raise RegressError(
                f"{counted(n, 'row')} cannot determine {counted(len(names), 'coefficient')} ({listed(names)})"
            )

    def _refuse_lacking_baseline(self, tables: "Tables") -> None:
        """A group's other levels would be measured from one of themselves, under names that say otherwise."""
        for factor, level in self.design.baselines.items() if self.design.model.keys else ():
            table = next(table for columns, table in tables.items() if factor.column in columns)
            if level not in map(table.labels[factor.column].levels.__getitem__, table.used(factor.column)):
                raise RegressError(f"no row has the baseline of {factor.name}, which is {quoted(level)}")

    def _explain(self, found: Dependent) -> str:
        design, model = self.design, self.design.model
        own = sorted((place for place in found.others if place in design.printed), key=lambda place: place == CONSTANT)
        others = [design.place_names[place] for place in own]
        others += [f"the effects of {listed([*map(model.schema.name, model.absorbed)])}"] * bool(model.absorbed)
        what = "constant" if own == [CONSTANT] else f"a combination of {listed(others)}" if others else "always 0"
        rounding = ", but for rounding" if found.nearly else ""
        return f"{design.place_names[found.term]} is {what}{rounding}, so the fit is not determined"


def _suspects(design: Design, columns: frozenset[int]) -> RoundedTerms | None:
    """Higher powers of a term are left out: they are ill-conditioned by nature, and rounding hides nothing there."""
    nodes = {span.places[0]: term.node for span, term in zip(design.terms, design.model.predictors) if not term.pieces}
    lowest: dict[str, int] = {}
    for place, node in sorted(nodes.items(), key=lambda item: item[1].degree):
        lowest.setdefault((node.args[0] if node.op == "^" else node).formula, place)
    among = sorted(lowest.values())
    computed = [place for place in among if nodes[place].is_rounded]
    rounded = [i for i in among if i in computed or any(each.column in columns for each in nodes[i].inputs)]
    return RoundedTerms(among, rounded, computed) if rounded else None
