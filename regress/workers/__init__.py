"""A function over blocks of bytes, on every core. Knows nothing of tables or sums."""
