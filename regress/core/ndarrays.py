"""Names for the kinds of NumPy array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Words = NDArray[np.uint64]  # bit patterns, such as eight bytes of text
AnyInts = NDArray[np.integer[Any]]  # places, codes or counts, often of the narrowest type that holds them
BigInts = NDArray[np.object_]  # Python integers, of any length
