"""Bytes or arrays to batches of exact numbers.

`source` gives the bytes, `records` splits them into cells, `layout` finds the table and `table` cuts it into blocks.
`rows` says which records are rows, and `values` what their cells mean, under the `conventions` of the opening rows.
`blocks` does the same faster, and `scan` gives each block to a task. `frame` is a table that is already in memory.
"""
