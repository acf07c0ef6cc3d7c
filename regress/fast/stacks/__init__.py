"""Many small fits at once, for `groups` and `windows`. An array has an entry for each fit.

A `stack` of sums is solved `approximately`, in `double_doubles` with a proved bound on the error, and `polynomials`
about their means. The few fits that this leaves in doubt are solved `exactly`, in arrays of Python's integers. Either
solution gives its `statistics` by the same formulas. `solve` is the way in, and what it too leaves in doubt goes to the
`Fitter`. `expand` lays out the sums of groups that have categories.

Robust errors and Durbin and Watson's statistic take a `second_pass`, for which `solutions` gives each row its own
group's coefficients. The fits are then `completed`, and `sandwiches` has their statistics.
"""
