"""The normal equations, as exact sums.

`add_up` makes one pass over a table. A `plan` says which products are needed, and each process's `accumulate` sums
them: in a `triangle` for plain terms, and in tables by `levels` for categories and `groups`, within `level_limits`.
`by_group` puts the processes' shares together. `moving` keeps the same sums for windows.

Before a fit, `expand` lays the tables out as one triangle, and `absorb` eliminates a column of effects from it.
`store` writes sums, `load` reads them and `merge` adds them. A shard with no rows leaves one of the `traces`.
"""
