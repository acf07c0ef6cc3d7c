"""The doubles nearest to the values of linear forms, many rows at a time.

Each multiple is cut to a grid of binary places, and the form is then summed exactly in limbs. Cutting puts a term out
by no more than its numerator, which bounds the total's error. Where all that the bound allows rounds to one double,
that is the answer. The few other rows are left to `Forms.exact`.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from regress.core.limbs import BITS, Limbs
from regress.core.ndarrays import Flags, Floats, Ints
from regress.core.quotients import nearest
from regress.fast.digits import MOST_DIGITS, are_clear_of_ties
from regress.statistics import ValueColumn
from regress.statistics.forms import DesignRows, Forms
from regress.terms.design import Span

_GUARD_BITS = 81  # below a form's usual size: a double has 53, and about a row in a million is then left in doubt
_LONG_BITS = 200
_MEAN_ERROR = 4  # in units of the grid, as `LevelVectors.means` promises


class _Shortened(NamedTuple):
    vector: Limbs
    dropped: int  # how many of its lowest parts are gone


class NearestForms:
    """`size` is about that of the smallest form's values."""

    def __init__(self, forms: Forms, size: Fraction) -> None:
        self._forms = forms
        self._size = size
        self._grid = max(2, _GUARD_BITS + size.denominator.bit_length() - size.numerator.bit_length())
        self._tables: dict[tuple[int, range, int, int], Limbs | None] = {}

    def suits(self, digits: int | None) -> bool:
        return bool(self._size) and (digits or 0) <= MOST_DIGITS

    def values(self, rows: DesignRows, digits: int | None) -> list[ValueColumn] | None:
        """What `Forms.values` gives, or None to decline."""
        if not self.suits(digits):
            return None
        return [self._completed(rows, which, digits) for which in range(len(self._forms.forms))]

    def _completed(self, rows: DesignRows, which: int, digits: int | None) -> ValueColumn:
        doubles, are_certain = self.nearest(rows, which, digits)
        doubtful = np.flatnonzero(~are_certain)
        if not doubtful.size:
            return doubles
        exact = self._forms.exact(rows.take(doubtful), which).values(digits)
        if all(isinstance(value, float) for value in exact):
            doubles[doubtful] = exact
            return doubles
        mixed = doubles.astype(object)
        mixed[doubtful] = exact
        return cast(ValueColumn, mixed.tolist())

    def nearest(self, rows: DesignRows, which: int, digits: int | None) -> tuple[Floats, Flags]:
        """One form's doubles, and which of them are certain."""
        spans = self._forms.fit.design.spans
        vectors = [self._shortened(which, *both) for both in zip(spans, cast(list[Limbs], rows.vectors))]
        error = sum(vector.size for vector, _ in vectors)
        extra_limbs = -(-error.bit_length() // BITS)  # so that the error stays below the grid
        grid = self._grid + BITS * extra_limbs
        total = vectors[0].vector.filled(0)
        for span, (vector, dropped), places in zip(spans, vectors, rows.places):
            if table := self._table(which, span.places, grid + BITS * dropped, vector.scale):
                multiples = _looked_up(table, places - span.places.start, vector.length)
                total += multiples * vector.numerators() if span.base else multiples
        error += sum(dropped > 0 for _, dropped in vectors) << BITS * extra_limbs
        if rows.levels is not None:
            total += self._means[which].take(rows.levels).shifted(extra_limbs)
            error += _MEAN_ERROR << BITS * extra_limbs
        doubles, are_certain = nearest(total, 1 << grid, error)
        if digits:
            are_certain &= are_clear_of_ties(doubles, digits)
        return doubles, are_certain

    def _shortened(self, which: int, span: Span, vector: Limbs) -> _Shortened:
        """A long vector without the parts that together add less than one step of the grid, as a high power's do."""
        if vector.size.bit_length() < _LONG_BITS:
            return _Shortened(vector, 0)
        unit = max(map(abs, self.multiples(which, span.places))) / vector.scale
        spare_bits = unit.denominator.bit_length() - unit.numerator.bit_length() - 1 - self._grid
        vector = vector.carried()
        dropped = max(0, min(spare_bits // BITS, len(vector.parts) - 1))
        size = (vector.size >> BITS * dropped) + 1
        return _Shortened(Limbs(vector.parts[dropped:], vector.length, vector.bound, size, vector.scale), dropped)

    def multiples(self, which: int, places: range) -> Sequence[Fraction]:
        form = self._forms.forms[which]
        return [form.of_row.get(place, Fraction(0)) for place in places]

    def _table(self, which: int, places: range, grid: int, scale: int) -> Limbs | None:
        """A span's multiples on the grid, after a 0 for baselines. None if they are all 0."""
        key = which, places, grid, scale
        if key not in self._tables:
            cut = [(each.numerator << grid) // (each.denominator * scale) for each in self.multiples(which, places)]
            self._tables[key] = Limbs.table([0, *cut]).carried() if any(cut) else None
        return self._tables[key]

    @cached_property
    def _means(self) -> list[Limbs]:
        """What each level of the absorbed column adds to each form."""
        fit = self._forms.fit
        assert fit.effects
        places = range(fit.design.response.places.stop)
        negated = [[-form.of_mean.get(place, Fraction(0)) for place in places] for form in self._forms.forms]
        return fit.effects.means(negated, self._grid)


def _looked_up(table: Limbs, offsets: int | Ints, length: int) -> Limbs:
    """Each row's multiple. An offset below 0, which is a baseline's, gets the table's leading 0."""
    if isinstance(offsets, int):
        return table.filled_from(offsets + 1, length)
    return table.take(offsets + 1)
