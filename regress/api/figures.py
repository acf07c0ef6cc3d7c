"""A picture of fits that were made earlier. They keep no rows, so the table is given again."""

from typing import TYPE_CHECKING

from regress.core.errors import NoData, RegressError, listed
from regress.core.schema import Schema
from regress.options import Options
from regress.reader.inputs import inputs_of, open_table
from regress.reports.report import refuse_interval_without_errors
from regress.statistics.fits import Fits

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure_of_fits(fits: Fits, table: object, options: Options) -> "Figure":
    from regress.reports.plot import picture_of
    from regress.writer.picture import figure_of, require_matplotlib

    require_matplotlib()
    if options.interval:
        refuse_interval_without_errors(options, fits.model)
    try:
        data = open_table(inputs_of(table), options.hints())
    except NoData:
        raise NoData("the table to plot has no rows") from None
    _refuse_other_columns(data.schema, fits.model.schema)
    return figure_of(picture_of(options, data, fits.model, fits))


def _refuse_other_columns(given: Schema, fitted: Schema) -> None:
    """The model finds its columns by their places. Columns may have been added after them, such as the residuals."""
    names = [fitted.name(column) for column in range(fitted.width)]
    if names != [given.name(column) for column in range(min(given.width, fitted.width))]:
        raise RegressError(f"the table to plot needs the fitted one's columns, in their order: {listed(names)}")
