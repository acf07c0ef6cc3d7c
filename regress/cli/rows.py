"""The wiring of the reports that go beyond the sums: `--at`, `--predict`, `--residuals` and `--plot`."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from regress.cli.context import Context
from regress.cli.fitting import Results
from regress.core.errors import RegressError, UsageError
from regress.reader.rows import Selection
from regress.reader.scan import Scan
from regress.reader.source import Source
from regress.reader.table import Table
from regress.statistics.prediction import Interval, Predictor
from regress.sums.accumulate import Totals
from regress.terms.model import Model
from regress.terms.points import Place, match_columns, place
from regress.writer.predicted import Appending, predicted

_CHUNK_BYTES = 192 << 10  # these rows are worked on as Python objects, which take far more memory than their text


def _predictor(context: Context, model: Model) -> Predictor:
    interval = Interval(context.options.interval == "prediction", context.level) if context.options.interval else None
    return Predictor(model, interval, residuals=context.options.residuals)


def places(context: Context, model: Model) -> list[Place]:
    if context.options.interval == "prediction" and (model.weights or model.sigma):
        raise UsageError("a weighted prediction interval needs the row's weight, which --at cannot give; use --predict")
    inputs = _predictor(context, model).inputs
    return [place(text, inputs, model.layout) for text in context.options.at]


def at(context: Context, totals: Totals, results: Results) -> Iterator[str]:
    model, predictor = totals.model, _predictor(context, totals.model)
    style, wanted = context.style(model.layout, totals.decimal), places(context, model)
    if context.options.names:
        columns = [*model.keys, *(each.column for each in predictor.inputs)]
        yield style.line([*map(model.layout.name, columns), *predictor.names])
    for key, result in results:
        label = "".join(style.cell(text) + style.separator for text in key)
        for text, where in zip(context.options.at, wanted):
            for vectors in where.batches():
                try:
                    points = predictor.points(vectors)
                except RegressError as error:
                    raise RegressError(f"--at {text}: {error.message}") from None
                cells = [
                    [style.cell(time)]
                    if time
                    else style.cells([style.in_full(value, vector.scale) for value in vector.values])
                    for vector, time in zip(vectors, where.times)
                ]
                rows = zip(*cells, predicted(predictor, result, points, style))
                yield "".join([f"{label}{style.separator.join(row)}\n" for row in rows])


def residuals(context: Context, table: Table, totals: Totals, results: Results) -> Iterator[str | bytes]:
    model, predictor = totals.model, _predictor(context, totals.model)
    table.chunk = _CHUNK_BYTES
    header, scan = _append(context, table, Selection(model.inputs, model.keys), predictor, totals.decimal, results)
    return chain([header], scan)


def predict(context: Context, totals: Totals, results: Results) -> Iterator[str | bytes]:
    model, source = totals.model, Source(context.options.predict or "")
    predictor = _predictor(context, model)
    dates, columns = any(each.is_time for each in predictor.inputs), [each.column for each in predictor.inputs]
    table = Table(
        [source], context.hints._replace(dates=dates, like=(model.layout.separator, totals.decimal)), _CHUNK_BYTES
    )
    try:
        if not (layout := table.layout):
            raise RegressError("no data to predict from")
        there = match_columns(sorted({*model.keys, *columns}), model, layout)
    except RegressError as error:
        raise RegressError(error.message).move(source.name, 0) from None
    inputs = tuple(each._replace(column=there[each.column]) for each in predictor.inputs)
    wanted = Selection(inputs, tuple(there[column] for column in model.keys), context.options.strict)
    header, scan = _append(context, table, wanted, predictor, layout.decimal if layout.sure else None, results)
    yield header
    yield from scan
    context.notes += scan.audit.notes("gave NA for")


def _append(
    context: Context, table: Table, wanted: Selection, predictor: Predictor, decimal: str | None, results: Results
) -> tuple[str, Scan[bytes]]:
    assert table.layout
    fits = {key: result for key, result in results if result}
    style, rewrite = context.style(table.layout, decimal), bool(context.options.output_delimiter)
    job = partial(Appending, table.layout, wanted, predictor, fits, style, rewrite)
    return job().header(always=context.options.names), context.scan(table, job)


def plot(context: Context, table: Table, totals: Totals, results: Results) -> None:
    from regress.writer.plot import draw
    from regress.writer.sample import Sampling

    fits = {key: result for key, result in results if result}
    used = sum(sums.n for sums in totals.groups.values())
    sample = [row for rows in context.scan(table, partial(Sampling, totals.model, used)) for row in rows]
    draw(context.options.plot or "", totals.model, fits, sample)
