"""Bytes to exact numbers.

`source` gives the bytes, `records` splits them into cells, and `cells` says what one means.
`detect` finds the `layout`, by way of `survey` and `heading`, and `table` cuts the data into blocks.
`rows` defines how a block is read and keeps a `audit` of what it leaves out; `blocks` does the same faster.
`scan` gives each block to a `job`, here or in a `crew` of workers.
"""
