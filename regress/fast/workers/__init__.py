"""The blocks of a large table, read with NumPy on as many cores as repay it.

`schedule` decides which process runs each block, and puts the outcomes back in order. A `pool` has the workers, each a
`process`. In any of them, parent or worker, a block is read by the `runner`.
"""
