"""Bytes or frames to batches of exact numbers.

Text takes this road:

1. `source` gives the bytes, and `opening` reads the first lines ahead.
2. `layout` finds the table in those lines, and `conventions` how its values are written.
3. `table` cuts the rest into blocks where `records` says that a record ends, and `scan` gives each block to a task.
4. `rows` says which of a block's records are rows, leaving out `totals`, and `values` what their cells mean.

`several` does the last two steps for many models at once.

`frame` reads a table that is already in memory. `regress.fast.blocks` does step 4 faster.
"""
