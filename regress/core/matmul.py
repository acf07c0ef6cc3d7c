"""Products of matrices of doubles."""

import numpy as np

from regress.core.ndarrays import Floats


def matmul(a: Floats, b: Floats) -> Floats:
    """Return `a @ b`, for a product that is known to be finite.

    On Apple's M4, some releases of NumPy warn of division by zero, overflow and invalid values in products that have
    none, and whose results are right: https://github.com/numpy/numpy/issues/28687 and 29820.
    """
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        return a @ b
