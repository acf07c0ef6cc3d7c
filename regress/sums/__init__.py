"""The normal equations.

`gather` forms the exact `triangle` of sums from a table, with `tally` for a large one. `store` writes and reads it,
and `merge` adds what was stored.
"""
