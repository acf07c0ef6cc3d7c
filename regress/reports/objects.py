"""--json: an object for each fit."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from regress.core.batch import Data
from regress.core.notes import Notes
from regress.core.shelf import Shelf, in_blocks
from regress.options import Options
from regress.reports import outputs
from regress.reports.estimates import ReportWithTests, estimates_of, statistics_shown, tester_of
from regress.solver.solution import Accuracy
from regress.statistics import Value, listed_values
from regress.statistics.anova import anova
from regress.statistics.baselines import baselines_of
from regress.statistics.fits import Fits, FitTable, GroupFit
from regress.statistics.review import Review

Object = dict[str, outputs.Json]


class Json(ReportWithTests):
    flag = "--json"
    takes = frozenset({"--stats", "--anova", "--test", "--level", "--digits", "--plot"})
    accuracy = Accuracy.STATISTICS

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> outputs.Objects:
        review = Review(fits, notes, prints_coefficients=True, digits=self.options.digits)
        maker = ObjectMaker(self.options, fits, notes)
        tables = review.tables(maker.statistics, with_fits=self.options.anova or bool(self.options.test))
        return outputs.Objects(Shelf(in_blocks(each for table in tables for each in maker.objects(table))))


class ObjectMaker:
    """Makes them from tables of its `statistics`."""

    def __init__(self, options: Options, fits: Fits, notes: Notes | None = None) -> None:
        self._options = options
        self._fits = fits
        self._tester = tester_of(options, fits.design, notes)
        self._shown = statistics_shown(options, fits.model)
        self.statistics = [
            "se",
            "t",
            "p",
            *self._shown,
            *(name for name in ("vif", "cov") if name in options.statistics),
        ]

    def objects(self, table: FitTable) -> Iterator[Object]:
        keys = zip(*table.keys) if table.keys else [()]
        rows = zip(*map(listed_values, table.columns))
        for row, (key, values, n, t_df) in enumerate(zip(keys, rows, table.counts, table.t_df)):
            group = table.groups.get(row) or GroupFit(key, None, n, self._fits.sums.dropped[key])
            yield self._from_table(group, iter(values), t_df, self._options.confidence) | self._from_fit(group)

    def _from_table(self, group: GroupFit, values: Iterator[Value], t_df: int | None, level: Fraction) -> Object:
        """Return a group's fields. `values` is its row of a table: coefficients, se, t, p, then other statistics."""
        model, design = self._fits.model, self._fits.design
        count = len(design.names)
        coefficients, se, t, p = (list(islice(values, count)) for _ in range(4))
        terms: list[Object] = [
            each._asdict() for each in estimates_of(design.names, coefficients, se, t, p, t_df, level)
        ]
        fields: Object = {"group": dict(zip(map(model.name_of, model.keys), group.key))} if model.keys else {}
        fields |= {"response": model.response.name, "terms": [*terms], "n": group.n, "dropped": group.dropped}
        fields |= zip(self._shown, values)
        if "vif" in self.statistics:
            for place, term in enumerate(terms):
                term["vif"] = next(values) if place < len(design.slopes) else None
        if "cov" in self.statistics:
            triangle: list[outputs.Json] = [list(islice(values, length + 1)) for length in range(count)]
            fields["cov"] = triangle if group.fit else None
        return fields

    def _from_fit(self, group: GroupFit) -> Object:
        """What no table has. For any run that wants these, each group has been fitted by itself."""
        fields: Object = {}
        if self._options.has_sandwich:
            fields["errors"] = group.fit.covariance.description if group.fit else None
        if group.fit and (baselines := baselines_of(group.fit)):
            fields["baselines"] = {factor.name: level for factor, level in baselines.items()}
        if self._options.anova:
            fields["anova"] = [line._asdict() for line in anova(self._fits.design, group.fit)]
        if self._tester:
            fields["tests"] = [result._asdict() for result in self._tester.results(group)]
        return fields
