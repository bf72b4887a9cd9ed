"""Array type aliases.

The aliases with a dtype and a rank declare the signatures of kernels. To a type checker they are
all `Array`.
"""

from typing import Annotated, Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

BoolVector = Annotated[Array, np.bool_, 1]
UInt8Vector = Annotated[Array, np.uint8, 1]
UInt32Vector = Annotated[Array, np.uint32, 1]
Int8Vector = Annotated[Array, np.int8, 1]
Int16Vector = Annotated[Array, np.int16, 1]
Int32Vector = Annotated[Array, np.int32, 1]
Int64Vector = Annotated[Array, np.int64, 1]
Float32Vector = Annotated[Array, np.float32, 1]
Float64Vector = Annotated[Array, np.float64, 1]

UInt8Matrix = Annotated[Array, np.uint8, 2]
Int8Matrix = Annotated[Array, np.int8, 2]
Int32Matrix = Annotated[Array, np.int32, 2]
Int64Matrix = Annotated[Array, np.int64, 2]
Float32Matrix = Annotated[Array, np.float32, 2]
Float64Matrix = Annotated[Array, np.float64, 2]

Int64Array3D = Annotated[Array, np.int64, 3]
Float32Array3D = Annotated[Array, np.float32, 3]
Float64Array3D = Annotated[Array, np.float64, 3]
