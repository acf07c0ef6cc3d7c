"""The block reader: NumPy takes the records that it can prove to be plain rows, and the row reader gets the others.

`reader` runs these steps on each block:

1. `text` holds the bytes.
2. `fields` finds the lines and their cells, minding `quotes`.
3. `values` converts the cells, with `numbers`, `times` and `labels`.
4. `impostors` finds the records that may be no rows although their values read well.
5. `sift` sorts the rest into complete rows, rows left out, and rows for the row reader.
"""
