"""The block reader: NumPy takes the records that it can prove plain, and the row reader gets each of the others.

`text` is the bytes. `fields` finds the cells, minding `quotes`. `values` converts them with `numbers`, `times` and
`labels`. `sift` decides who takes each row.
"""
