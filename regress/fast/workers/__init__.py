"""The blocks of a large table, read with NumPy on as many cores as repay it.

`schedule` decides which process runs each block, and puts the outcomes back in order. A `pool` has the workers, each a
`process`. Any process, parent or worker, has a `desk`, where a block is read by the `runner`, or by that for
`several` models. `ranges` lets each read its own blocks of a regular file.
"""
