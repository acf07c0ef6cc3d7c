"""The sizes beyond which input is refused."""

LINE_BYTES = 4 << 20
TERMS = 1_000
DIGITS = 400
DEGREE = 30
NESTING = 100
FORMULA_LENGTH = 10_000
GROUPS = 1_000_000
EFFECTS = 10_000_000  # levels of the largest absorbed column
MODELS = 1_000
LAGS = 10_000
POINTS = 10_000_000
# A window is a fit for every row, so its model must be smaller.
WINDOW_TERMS = 40
WINDOW_DEGREE = 10
# In a table of unknowns, the rows times the square of the degree of what is solved, where that degree is above the
# second figure. The edges of an interval have twice the fit's degree.
UNKNOWNS_BY_DEGREE_SQUARED = 200_000
DEGREE_FOR_ANY_UNKNOWNS = 12
# A line of sums holds a triangle of them, so it may be far longer than a row.
SUMS_LINE_BYTES = 256 << 20
SUM_DIGITS = 100_000
