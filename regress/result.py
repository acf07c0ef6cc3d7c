"""What a run has found. Every writer takes one, and so does the library."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

from regress.core.batch import Data, Dialect, Rows, Selection
from regress.core.notes import Notes
from regress.options import Options
from regress.statistics.fits import Fits
from regress.sums.add_up import ModelSums
from regress.terms.design import Design
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.statistics.prediction import Annotations


class Annotator(Protocol):
    def annotate(self, rows: Rows) -> "Iterator[Annotations]": ...


class RowReport(NamedTuple):
    """A table whose rows are to be given more columns, in a pass that is yet to run."""

    data: Data
    selection: Selection
    names: list[str]
    new_annotator: Callable[[], Annotator]
    verb: str = ""  # for notes on the rows left out, if those have not been made already


class Result:
    """Each stage sets its part, and a report that needs fewer stages has fewer parts."""

    model: Model
    dialect: Dialect
    totals: ModelSums
    design: Design
    fits: Fits

    def __init__(self, options: Options, data: Data | None) -> None:
        self.options = options
        self.data = data  # None for stored sums
        self.notes = Notes(options.strict)
        self.rows: RowReport | None = None
