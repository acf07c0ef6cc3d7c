"""Labels that are worked out from a row's cells: `month(day)`, `x > 3`, or the pair `region:year`.

A model numbers these after the table's own columns. From there on they are labels like any other, so that groups,
categories, effects and clusters need no route of their own for them.
"""

from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import AnyVector, Batch, Indexes, Input, Labels
from regress.core.errors import RegressError
from regress.terms.expression import Evaluator, Node, Variable, as_decimal

if TYPE_CHECKING:
    from regress.fast.recurring import RecurringRows

_TRUTHS = ["", "FALSE", "TRUE"]


class Derived(NamedTuple):
    """An exact term that is used as a label, or a combination of such terms and of columns.

    A level is `FALSE` or `TRUE`, or a number in its shortest form with a decimal point; or for a combination, those
    of its parts, as in `west:2024`.
    """

    name: str
    parts: tuple[Node, ...]  # one that is a bare column stands for that column's text

    @property
    def formula(self) -> str:
        return ":".join(part.formula for part in self.parts)

    @property
    def is_logical(self) -> bool:
        return len(self.parts) == 1 and self.parts[0].is_logical

    @property
    def variables(self) -> list[Variable]:
        """What it reads of a row, in the order written."""
        variables: list[Variable] = []
        for part in self.parts:
            variables += [part.inputs[0].column] if part.op == "cell" else part.variables
        return list(dict.fromkeys(variables))

    @property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(variable for variable in self.variables if isinstance(variable, Input))

    @property
    def labels(self) -> tuple[int, ...]:
        return tuple(variable for variable in self.variables if isinstance(variable, int))

    @property
    def text_parts(self) -> list[int]:
        """The columns whose text is a part of each level."""
        return [part.inputs[0].column for part in self.parts if part.op == "cell"]

    def value_of(self, level: str) -> bool | int | float | str:
        """Return a level as a Python program would have it. That of a combination stays a text."""
        if len(self.parts) > 1:
            return level
        if self.is_logical:
            return level == "TRUE"
        return float(level) if "." in level else int(level)

    def coder(self) -> "_Coder":
        return _Coder(self)


class _Coder:
    """Gives one batch after another its labels. As a reader's levels do, the levels that it has met only ever grow."""

    def __init__(self, derived: Derived) -> None:
        self._derived = derived
        self._levels = _TRUTHS if derived.is_logical else [""]
        self._code_of: dict[str, int] = {}
        self._recurring: RecurringRows | None = None

    def __call__(self, batch: Batch[AnyVector]) -> Labels:
        codes = batch.apply(self._codes)
        if batch.in_numpy:
            import numpy as np

            codes = np.asarray(codes)  # They are a list if the values were too far apart for Limbs.
        return Labels(codes, self._levels)

    def _codes(self, batch: Batch[AnyVector]) -> Indexes:
        if self._derived.is_logical:
            passes = Evaluator(batch).checked(self._derived.parts[0], self._derived.name)
            return passes.signs() + 1 if batch.in_numpy else [truth + 1 for truth in passes.values]
        if not batch.in_numpy:
            return self._codes_by_text(batch)

        from regress.fast.recurring import RecurringRows

        if self._recurring is None:
            self._recurring = RecurringRows()
        return self._recurring.codes(
            self._values(batch), lambda rows: self._codes_by_text(batch.take(rows).in_python())
        )

    def _values(self, batch: Batch[AnyVector]) -> list[Labels | AnyVector]:
        evaluator = Evaluator(batch)
        return [
            batch.labels[part.inputs[0].column] if part.op == "cell" else evaluator.checked(part, self._derived.name)
            for part in self._derived.parts
        ]

    def _codes_by_text(self, batch: Batch[AnyVector]) -> list[int]:
        by_part = [self._texts(part, values) for part, values in zip(self._derived.parts, self._values(batch))]
        texts = by_part[0] if len(by_part) == 1 else [":".join(row) for row in zip(*by_part)]
        for text in texts:
            if text not in self._code_of:
                self._code_of[text] = len(self._levels)
                self._levels.append(text)
        return [self._code_of[text] for text in texts]

    def _texts(self, part: Node, values: Labels | AnyVector) -> list[str]:
        if isinstance(values, Labels):
            return [_apart_from_colons(text) for text in values.texts()]
        if part.is_logical:
            return [_TRUTHS[truth + 1] for truth in values.values]
        text_of = {}
        for numerator in set(values.values):
            text = as_decimal(numerator, values.scale)
            if text is None:
                remedy = "for times, use seconds() or a part of the calendar, such as day()"
                raise RegressError(f"{self._derived.name} has decimals without end, so it names no level; {remedy}")
            text_of[numerator] = text
        return [text_of[numerator] for numerator in values.values]


def _apart_from_colons(text: str) -> str:
    """Quote a text where need be, so that the pair of `a:b` and `c` is not the pair of `a` and `b:c`."""
    if ":" in text or '"' in text:
        return '"' + text.replace('"', '""') + '"'
    return text
