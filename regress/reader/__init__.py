"""Bytes to exact numbers.

`source` gives the bytes, `records` splits them into cells and `cells` says what a cell means. `detect` finds the
`layout`, and `table` cuts the data below it into blocks. `rows` defines how a block is read; `blocks` speeds that up.
"""
