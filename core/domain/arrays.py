"""Names for the two kinds of array that pass between modules."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]
"""An upright picture: (height, width, 3), uint8, RGB."""

Array: TypeAlias = NDArray[Any]
"""Any other array. The docstring that uses it gives its shape and unit."""
