"""--solve: each x at which the fit has a given value, or the rows of a table of unknowns, each with its x."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from regress.core import limits
from regress.core.audit import Key
from regress.core.batch import Batch, Data, Dialect, Rows, Task
from regress.core.column import Column
from regress.core.errors import RegressError, UsageError, quoted
from regress.core.notes import Notes
from regress.core.schema import Schema
from regress.core.shelf import Shelf
from regress.options import Options
from regress.reports.fitted import FittedReport, refuse_points_without_weights
from regress.reports.outputs import AddedColumns, Block, Lines
from regress.reports.predict import matched_table, open_other, origin_of
from regress.reports.report import EFFECTS
from regress.statistics import Interval
from regress.statistics.calibration import Calibration, Question
from regress.statistics.fits import Fits
from regress.statistics.inverse import NOTHING_HELD, Curve, Root
from regress.statistics.linear_fit import LinearFit
from regress.statistics.review import Review, reviewed
from regress.terms.model import Model
from regress.terms.other_table import OtherTable, lacking_columns
from regress.terms.points import named_columns, points
from regress.terms.targets import Target, names_a_table, targets
from regress.terms.term import column_of
from regress.terms.unknown import Unknown, must_hold, solvable_columns, unknown_in


class Solve(FittedReport):
    """For values, a line for each group, value and root: the key, the value as it was given, x and any bounds."""

    flag = "--solve"
    takes = FittedReport.takes | {"--at"}
    excludes = frozenset({EFFECTS})

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        tables = [given for given in options.solve if names_a_table(given)]
        if tables and len(options.solve) > 1:
            raise UsageError("--solve takes values, or one table of unknowns")
        if len(options.at) > 1:
            raise UsageError("with --solve, one --at holds all the other columns, as in --at a=1,b=2")
        self.has_table = bool(tables)
        self._at = options.at[0] if options.at else None

    def check(self, model: Model, dialect: Dialect) -> None:
        super().check(model, dialect)
        options = self.options
        if self.has_table and self._at is None:  # Only the table can show which column is unknown.
            solvable_columns(model)
        else:
            question_of(model, dialect, self._at)
        if not self.has_table:
            refuse_points_without_weights(model, options.wanted_interval(), "--solve FILE")
            targets(options.solve, model, own_units=options.own_units)

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Lines | AddedColumns:
        """A table's rows with their roots added, or else a line for each root of each value."""
        options, model, dialect = self.options, fits.model, fits.sums.dialect
        interval = options.wanted_interval()
        if self.has_table:
            by_key = reviewed(fits, notes)
            may_be_limited = any(
                _most_unknowns(unknown_in(model, column), interval) for column in solvable_columns(model)
            )
            other = open_other(options.solve[0], options, fits.sums, "the table of unknowns", twice=may_be_limited)
            question = question_of(model, dialect, self._at, interval, other.schema)._replace(digits=options.digits)
            _refuse_many_unknowns(other, question)
            return unknowns(other, by_key, model.keys, question, options.strict)

        question = question_of(model, dialect, self._at, interval)
        wanted = targets(options.solve, model, own_units=options.own_units)
        names = [*map(model.name_of, model.keys), wanted[0].name, *question.names]
        return Lines(names, Shelf(self._blocks(fits, question, wanted, notes)), dialect)

    def _blocks(self, fits: Fits, question: Question, wanted: Sequence[Target], notes: Notes) -> Iterator[Block]:
        """A line for each root, or one of NA."""
        is_noted = False

        def of_group(key: Key, fit: LinearFit | None) -> Iterator[Block]:
            nonlocal is_noted
            curve = _curve(fit, question, self._at) if fit else None
            if curve and not curve.is_determined and not is_noted:
                is_noted = True
                notes.leave_out(f"gave NA at {quoted(self._at or '')}, as the fit has not seen such a row")
            for target in wanted:
                roots = curve.roots(target.response, question.held or NOTHING_HELD) if curve else []
                roots = roots or [Root(None)]
                typed = Column([target.typed.numerator] * len(roots), target.typed.denominator)
                keys = [[cell] * len(roots) for cell in key]
                yield Block([*keys, typed], question.shown(question.columns(roots), curve))

        if fits.has_many_groups:
            from regress.fast.group_points import roots_of

            ys = Column.of([target.response.as_integer_ratio() for target in wanted])
            shown = Column.of([target.typed.as_integer_ratio() for target in wanted])
            if blocks := roots_of(fits, question._replace(digits=self.options.digits), ys, shown, notes, of_group):
                return blocks
        return (block for group in Review(fits, notes).groups() for block in of_group(group.key, group.fit))


def roots_at(
    fit: LinearFit,
    y: str,
    dialect: Dialect,
    *,
    at: str | None = None,
    interval: Interval | None = None,
    own_units: bool = False,
) -> Lines:
    """What `--solve Y` gives of one fit, less Y itself: x and any bounds, in a line for each root, if there is any.

    `y` and `at` are as they would be typed.
    """
    model = fit.design.model
    question = question_of(model, dialect, at, interval)
    refuse_points_without_weights(model, interval, "a table of unknowns")
    [target] = targets([y], model, own_units=own_units)
    curve = _curve(fit, question, at)
    if not curve.is_determined:
        raise RegressError(f"the fit has not seen such a row as {quoted(at or '')}")
    roots = curve.roots(target.response, question.held or NOTHING_HELD)
    blocks = [Block([], question.shown(question.columns(roots), curve))] if roots else []
    return Lines(question.names, blocks, dialect)


def unknowns(
    other: Data, fits: Mapping[Key, LinearFit], keys: tuple[int, ...], question: Question, strict: bool
) -> AddedColumns:
    """For each row of a table of unknowns, from the fit that its cells in the columns `keys` choose."""
    table = _table_of_unknowns(other, question, keys, strict)
    new_annotator = partial(Calibration, fits, keys, question, table)
    dialect = other.dialect(table.selection)
    return AddedColumns(other, table.selection, question.names, new_annotator, dialect, is_checked=False)


def _table_of_unknowns(other: Data, question: Question, keys: tuple[int, ...], strict: bool) -> OtherTable:
    model = question.model
    response = [column_of(variable) for variable in model.response.variables]
    if lacking := lacking_columns(response, model.schema, other.schema):
        names = ", ".join(name for name in other.schema.names if name)
        message = f"a table of unknowns needs the response, {quoted(model.schema.name(lacking[0]))}; it has {names}"
        raise RegressError(message).within(origin_of(other))
    return matched_table(other, model, question.terms(), keys, strict)


def question_of(
    model: Model, dialect: Dialect, at: str | None, interval: Interval | None = None, table: Schema | None = None
) -> Question:
    """Which column is unknown: the one that is neither held by `at`, nor failing that, in a `table` of unknowns."""
    if model.absorbed:
        raise UsageError(f"--solve cannot be combined with {EFFECTS}")
    solvable = solvable_columns(model)
    columns = [column_of(variable) for variable in model.variables]
    if len(columns) == 1:
        if at is not None:
            raise UsageError("with --solve, --at holds the model's other columns, and this model has none")
        return Question(model, unknown_in(model, *columns), NOTHING_HELD, interval)

    if at is not None:
        named = named_columns(at, columns, model.schema)
        free = [column for column in columns if column not in named] if named else solvable
    elif table:
        free = lacking_columns(columns, model.schema, table) or solvable
    else:
        raise must_hold(model)
    if len(free) != 1:
        raise must_hold(model, ", or have only those in the table of unknowns" if table else "")
    [column] = free
    unknown = unknown_in(model, column)
    return Question(model, unknown, None if at is None else _held(at, model, dialect, column), interval)


def _most_unknowns(unknown: Unknown, interval: Interval | None) -> int | None:
    """The limit on a table's rows, where the degree is so high that each must be solved by itself."""
    degree = 2 * unknown.degree if interval else unknown.degree
    return limits.UNKNOWNS_BY_DEGREE_SQUARED // degree**2 if degree > limits.DEGREE_FOR_ANY_UNKNOWNS else None


class _Counting(Task[int]):
    def take(self, rows: Rows) -> int:
        return sum(len(batch.lines) for batch in rows.batches)


def _refuse_many_unknowns(other: Data, question: Question) -> None:
    most = _most_unknowns(question.unknown, question.interval)
    if most is None:
        return
    selection = _table_of_unknowns(other, question, question.model.keys, strict=False).selection
    if sum(other.scan(selection, _Counting)) > most:
        work = f"a polynomial of degree {question.unknown.degree}{' and an interval' if question.interval else ''}"
        message = f"with {work}, the limit is {most:,} unknowns; split the table, or fit a lower degree"
        raise RegressError(message).within(origin_of(other))


def _held(at: str, model: Model, dialect: Dialect, unknown: int) -> Batch[Column]:
    point = points(at, model, dialect, unknown=unknown)
    if point.range:
        raise UsageError(f"--at {quoted(at)}: with --solve, a column is held at one value, not at a range")
    return next(point.batches())


def _curve(fit: LinearFit, question: Question, at: str | None) -> Curve:
    try:
        return Curve(fit, question.unknown, question.interval, question.held or NOTHING_HELD)
    except RegressError as error:
        raise RegressError(f"--at {at}: {error.message}") from None
