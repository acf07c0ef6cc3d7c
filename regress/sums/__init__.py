"""The normal equations.

`accumulate` forms the exact `triangle` of sums from batches, with `products` for large ones, and tables by `levels`
for categories and `groups`; `totals` is the result, and `moving` the same for windows. `expand` lays the tables out as
a triangle, and `absorb` eliminates a column of effects. `store` writes sums, `load` reads them and `merge` adds them.
"""
