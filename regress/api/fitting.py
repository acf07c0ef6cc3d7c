"""`fit`: keywords in, and a report's values out in Python's own types."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Unpack, overload

from regress import pipeline, reports
from regress.api.collections import Groups, Models, fits_by_key
from regress.api.fits import Fit
from regress.api.kept import KeptFits
from regress.api.keywords import ColumnKeywords, Keywords, Path, Scalar, Several, Term, options_of
from regress.api.values import added_columns, columns_of, warn
from regress.core.batch import Data
from regress.core.errors import UsageError
from regress.core.notes import Notes
from regress.options import Options
from regress.reader.frame import Frame
from regress.reader.frame.tables import with_response
from regress.reader.inputs import inputs_of, is_text
from regress.reports.outputs import AddedColumns, Lines, Output
from regress.statistics.fits import Fits
from regress.writer.text import text_of


@overload
def fit(data: object, formula: list[str] | tuple[str, ...], **keywords: Unpack[Keywords]) -> Models: ...  # type: ignore[overload-overlap]
@overload
def fit(data: object, formula: object = None, **keywords: Unpack[Keywords]) -> Fit: ...
@overload
def fit(  # type: ignore[overload-overlap]
    data: object, formula: object = None, *, group_by: Several[Term], **keywords: Unpack[Keywords]
) -> Groups: ...
@overload
def fit(data: object, formula: object = None, **keywords: Unpack[ColumnKeywords]) -> dict[str, list[Any]]: ...
@overload
def fit(
    data: object,
    formula: object = None,
    *,
    sums: bool = False,
    columns: bool = False,
    **keywords: Unpack[ColumnKeywords],
) -> str: ...
def fit(
    data: object,
    formula: object = None,
    *,
    delimiter: str | None = None,
    header: bool | None = None,
    no_header: bool = False,
    decimal: str | None = None,
    na: Several[Scalar] | None = None,
    not_na: Several[Scalar] | None = None,
    lines: str | tuple[int | None, int | None] | None = None,
    where: Several[str] | None = None,
    strict: bool = False,
    jobs: int | None = None,
    y: Several[Term] | None = None,
    x: Several[Term] | None = None,
    poly: int | None = None,
    intercept: bool | None = None,
    no_intercept: bool = False,
    weights: Term | None = None,
    sigma: Term | None = None,
    group_by: Several[Term] | None = None,
    absorb: Several[Term] | None = None,
    robust: bool = False,
    cluster: Several[Term] | None = None,
    hac: int | None = None,
    names: bool = False,
    stats: Several[str] | None = None,
    summary: bool = False,
    json: bool = False,
    anova: bool = False,
    test: Several[str] | None = None,
    at: object = None,
    solve: object = None,
    predict: object = None,
    residuals: bool = False,
    influence: bool = False,
    own_units: bool = False,
    window: int | Literal["all"] | None = None,
    interval: Literal["confidence", "prediction"] | None = None,
    level: float | None = None,
    plot: Path | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    sums: bool = False,
    merge: bool = False,
    columns: bool = False,
    digits: int | None = None,
    output_delimiter: str | None = None,
    quiet: bool = False,
) -> object:
    """Fit a table: a path, an open file, a pandas, polars or Arrow table, a dict of columns, a 2-D array or rows.

    The second argument is a formula, a list of formulas, or the response's values if the table has only predictors.
    The keywords are the command's long options, with `_` for `-`: `y="mpg", x=["wt", "hp"], robust=True`. An option
    that repeats takes a list. `intercept=False` and `header=False` stand for `no_intercept` and `no_header`.

    Returns a `Fit`; with `group_by`, a dict of them by key; for several models, a dict by formula or response. With
    `at`, `solve`, `predict`, `residuals`, `influence` or `window`, it returns a dict of the columns that the command
    would add; with `sums` or `columns`, their text.
    """
    keywords = {name: value for name, value in locals().items() if name not in ("data", "formula")}
    formulas = _formulas(formula)
    if formulas is None:
        data, formulas = _beside_response(data, formula, keywords)
    options, inputs = options_of(formulas, keywords), inputs_of(data)
    report = reports.chosen(options, default=KeptFits)
    if options.plot:
        from regress.writer import picture

        picture.check(options.plot, [*inputs, options.predict, *options.solve])
    opened: list[Data] = []
    output, notes, subject = pipeline.run(inputs, report, opened.append)
    returned = _returned(output, options, notes, opened[0] if opened else None)
    if isinstance(formula, list | tuple) and len(formulas) == 1 and isinstance(returned, Fit | Groups):
        returned = Models({formulas[0]: returned}) if formulas[0] in formula else returned
    if subject and options.plot:
        picture.save(picture.render(subject), options.plot)
    warn(notes, options)
    return returned


def _formulas(second: object) -> list[str] | None:
    """None if the second argument is the response's values."""
    if second is None:
        return []
    if isinstance(second, str):
        return [second]
    if isinstance(second, list | tuple) and second and all(isinstance(each, str) and "~" in each for each in second):
        return list(second)
    return None


def _beside_response(predictors: object, response: object, keywords: dict[str, object]) -> tuple[object, list[str]]:
    """One table of both, and any formula that makes every other column a predictor, its categories too.

    The keywords that such a formula takes the place of are removed.
    """
    if is_text(predictors) or keywords["y"] is not None:
        raise UsageError("the second argument is a formula, such as 'y ~ x', or the response beside a table in memory")
    table = with_response(predictors, response)
    if keywords["x"] is not None or not table.names:
        keywords["y"] = len(table.columns)
        return table, []
    through_origin = keywords.pop("no_intercept") or keywords.pop("intercept") is False
    formula = f"{{{table.names[-1]}}} ~ . - 1" if through_origin else f"{{{table.names[-1]}}} ~ ."
    if absorbed := options_of((), {"absorb": keywords.pop("absorb")}).absorb:
        formula += " | " + " + ".join(absorbed)
    return table, [formula]


def _returned(output: Output, options: Options, notes: Notes, data: Data | None) -> object:
    match output:
        case Lines():
            return columns_of(output, notes)
        case AddedColumns():
            return added_columns(output, notes)
        case Fits():
            return _kept(output, options, data)
        case Mapping():
            return Models({label: _kept(fits, options, data) for label, fits in output.items()})
    return "".join(map(str, text_of(output, options, notes)))


def _kept(fits: Fits, options: Options, data: Data | None) -> Fit | Groups:
    by_key = fits_by_key(options, fits)
    if not fits.model.keys:
        return by_key[()]
    return Groups(by_key, [_key_reader(key, fits, data) for key in fits.model.keys])


def _key_reader(key: int, fits: Fits, data: Data | None) -> Callable[[str], object]:
    """Return what turns a key's text into the value that a program knows it by."""
    if key in fits.model.derived:
        return fits.model.derived[key].value_of
    return data.type_of(key) if isinstance(data, Frame) else str
