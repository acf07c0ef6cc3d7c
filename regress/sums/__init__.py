"""The normal equations: the exact `triangle` of sums, how to `gather` it from a table, and how to `store` it."""
