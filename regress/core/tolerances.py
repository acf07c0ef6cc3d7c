"""When a value counts as zero.

Exact elimination needs none of these. They apply where a system is solved at a working precision, or where rounded
values take part. Each is far above the error that the arithmetic can make, and far below what real data can show.
"""

from fractions import Fraction

# A weighted fit with effects takes 1/weight to 256 bits, so what the effects leave of a term is in doubt from there on.
# The term is explained if that is below 2**-200 of its raw sum of squares.
EXPLAINED_BITS = 200

# The refining solver's inverse is good to 120 bits at least, which is 36 digits. A difference of two sums of squares
# from it is zero if it is below this share of the larger.
NEGLIGIBLE_SQUARES = Fraction(1, 10**33)

# Its coefficients are good to 200 bits at least. A fitted value or a residual is zero if its terms cancel to 2**-190.
CANCELLED_BITS = 190

# A leverage is a sum of many entries of that inverse, and so loses some of its digits. Within this of 1, it is 1.
FULL_LEVERAGE_GAP = Fraction(1, 10**25)

# A pivot of a covariance matrix is zero below this share of its diagonal entry: in doubles, which have 16 digits, and
# in decimals, which are given 45 beyond what the conditioning costs.
SINGULAR_IN_DOUBLES = 1e-13
SINGULAR_DIGITS_IN_DECIMALS = 28

# Rounding hides a dependence if the other terms explain a rounded one to 1e-12 of its spread, or a computed one to the
# last bit or two of a double. Both are reciprocals of shares of a sum of squares.
HIDDEN_INFLATION = 10**24
ROUNDING_INFLATION = 10**31
