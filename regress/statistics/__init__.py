"""What follows from a fit: `inference` about its coefficients, and `prediction` of values."""

from fractions import Fraction

# A count; an exact value; a double that is infinite or good to 10 digits; or None for what is undefined.
Value = int | Fraction | float | None
