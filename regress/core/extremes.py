"""The ends of a column of numbers, where a code for a missing value such as -999 gives itself away."""

from fractions import Fraction
from typing import NamedTuple

from regress.core.errors import Origin

_MOST_NINES = 20  # which bounds the number of suspects in a column
_POWERS_OF_TEN = frozenset(10**power for power in range(_MOST_NINES + 1))
_NINES = frozenset(power - 1 for power in _POWERS_OF_TEN if power >= 100)


class Sighting(NamedTuple):
    """Where something was first seen. Its line counts from the start of its block until it has an origin."""

    line: int
    origin: Origin | None = None
    text: str = ""


class Suspect(NamedTuple):
    """What is known of a value that looks like a code."""

    is_repeated: bool
    first: Sighting


class Extremes(NamedTuple):
    """The span of a column's ordinary values, and the suspects that lie outside it.

    This depends only on the values, and not on their order or on how they were split, since a value that has once
    proved ordinary stays so whatever rows are added.
    """

    span: tuple[Fraction, Fraction] | None  # None if every value is a suspect
    suspects: dict[Fraction, Suspect]

    @staticmethod
    def of(ordinary: list[Fraction], suspects: dict[Fraction, Suspect]) -> "Extremes":
        """Clear the suspects that the other values explain: -200 beside -3, or 999 between 5 and 1200."""
        negatives = [value for value in (*ordinary, *suspects) if value < 0]
        if len(negatives) > 1:
            ordinary = ordinary + [value for value in suspects if not is_nines(value)]
        if not ordinary:
            return Extremes(None, suspects)
        low, high = min(ordinary), max(ordinary)
        return Extremes((low, high), {value: suspects[value] for value in suspects if not low <= value <= high})

    def joined(self, other: "Extremes") -> "Extremes":
        """The extremes of both sets of rows."""
        if self.span and other.span and not self.suspects and not other.suspects:
            return Extremes((min(self.span[0], other.span[0]), max(self.span[1], other.span[1])), {})
        suspects = dict(self.suspects)
        for value, suspect in other.suspects.items():
            if value in suspects:
                suspects[value] = Suspect(True, earlier(suspects[value].first, suspect.first))
            else:
                suspects[value] = suspect
        return Extremes.of([*(self.span or ()), *(other.span or ())], suspects)

    def within(self, origin: Origin) -> "Extremes":
        if not self.suspects:
            return self
        suspects = {
            value: Suspect(is_repeated, first._replace(origin=origin))
            for value, (is_repeated, first) in self.suspects.items()
        }
        return Extremes(self.span, suspects)

    def codes(self, declared: frozenset[Fraction]) -> list[Fraction]:
        """The values that may stand for missing ones, other than those that the user has declared to be values."""
        values = [*(self.span or ()), *self.suspects]
        candidates = [
            value
            for value, suspect in sorted(self.suspects.items())
            if value not in declared and (suspect.is_repeated or _is_negative_nines(value))
        ]
        # Two codes must not hide each other, as -99.9 would hide -99 by stretching the range of the others.
        uncoded = [value for value in values if value in declared or value not in candidates or value > 0]
        return [value for value in candidates if _is_far(value, values) or _is_far(value, uncoded)]


def earlier(known: Sighting, new: Sighting) -> Sighting:
    """Blocks come in order, but the rows within one need not."""
    if new.origin is None and new.line < known.line:
        return new
    return known


def is_nines(value: Fraction) -> bool:
    """Whether this is written with nothing but nines: two or more below zero, or three or more above it.

    >>> [is_nines(Fraction(text)) for text in ("-9", "-9.9", "99", "999.9", "0.999", "9990")]
    [False, True, False, True, False, False]
    """
    numerator = value.numerator
    if abs(numerator) not in _NINES or numerator == 99:
        return False
    return value.denominator in _POWERS_OF_TEN and value.denominator < abs(numerator)


def may_be_lone_code(lowest: Fraction) -> bool:
    """Whether a column's lowest value would be a suspect if it were the only negative one, as -200 would."""
    return lowest.denominator == 1 and lowest <= -9


def written(code: Fraction, mark: str) -> str:
    """A suspect as a cell would show it.

    >>> written(Fraction(-9999, 100), ",")
    '-99,99'
    """
    whole, decimals = divmod(abs(code.numerator), code.denominator)
    sign = "-" if code < 0 else ""
    return f"{sign}{whole}{mark}{decimals}" if decimals else f"{sign}{whole}"


def _is_negative_nines(value: Fraction) -> bool:
    return value < 0 and is_nines(value)


def _is_far(value: Fraction, values: list[Fraction]) -> bool:
    """Whether it lies further from the other values than their whole range, which is not 0."""
    others = [other for other in values if other != value]
    if not others:
        return False
    low, high = min(others), max(others)
    return 0 < high - low < max(low - value, value - high)
