"""The array reader: NumPy takes the values of a frame that it can prove plain, and the row parser the others."""
