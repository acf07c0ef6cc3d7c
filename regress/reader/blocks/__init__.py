"""The block reader: NumPy takes the records that it can prove plain, and the row reader gets each of the others.

`text` is the bytes, `fields` finds the cells in them, `numbers` converts those, and `reader` decides who takes a row.
"""
