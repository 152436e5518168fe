"""Type aliases."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]  # twice as fast as float64, and ample for grey levels
Pixels: TypeAlias = NDArray[Any]  # grey levels on 0-255: uint8, or float32 where that would round
Mask: TypeAlias = NDArray[np.bool_]
Positions: TypeAlias = NDArray[np.intp]
Size: TypeAlias = tuple[int, int]  # width, height
