"""NumPy's arrays as the engine's tensors, and back."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from .errors import InputError

Array = NDArray[Any]
EXACT_IN_FLOATS = 2**53

DTYPES: dict[str, np.dtype[Any]] = {"bool": np.dtype(bool)} | {
    f"{kind}{8 * size}": np.dtype(f"{kind}{size}")
    for kind in "uif"
    for size in (1, 2, 4, 8)
    if (kind, size) != ("f", 1)
}
_KINDS = {dtype: kind for kind, dtype in DTYPES.items()}


def kind_of(name: str, dtype: np.dtype[Any]) -> str:
    """Rust's name for the type."""
    if dtype not in _KINDS:
        raise InputError(f"`{name}` holds {dtype}, and kernels take integers, floats and bool in native byte order")
    return _KINDS[dtype]


def is_array(value: object) -> bool:
    """Whether it has memory of its own, which a view can write."""
    return hasattr(value, "__dlpack__")


def _from_dlpack(value: Any) -> Array:
    """NumPy's view is read-only if NumPy or the tensor's library is older than DLPack's flag for that."""
    view: Array = np.from_dlpack(value)
    if view.flags.writeable:
        return view
    try:
        # Without that flag, a library must refuse to export what is read-only.
        value.__dlpack__()
    except BufferError:
        return view
    # JAX exports its arrays all the same, and says here that they must not change.
    if hasattr(value, "__array__") and not np.asarray(value).flags.writeable:
        return view
    interface = {**view.__array_interface__, "data": (view.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=view))


def as_array(name: str, value: Any) -> Array:
    """A view, if the value is an array."""
    if isinstance(value, np.ma.MaskedArray):
        raise InputError(f"`{name}` is a masked array, and a kernel cannot see its mask; pass `.filled(…)`")
    try:
        array = _from_dlpack(value) if is_array(value) and not isinstance(value, np.ndarray) else np.asarray(value)
        # NumPy makes floats of a list that holds both small integers and those past `int64`.
        if isinstance(value, list | tuple) and array.dtype == float and (np.abs(array) >= EXACT_IN_FLOATS).any():
            items = np.array(value, object).ravel().tolist()
            if all(isinstance(item, int | np.integer) for item in items):
                return np.array([int(item) for item in items], np.uint64).reshape(array.shape)
    except (BufferError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"`{name}` is not an array in the host's memory: {error}") from error
    return array


def bytes_of(array: Array) -> NDArray[np.uint8]:
    """In row-major order; a copy only if the array is laid out otherwise."""
    # Empty views of one array would count as overlapping.
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8) if array.size else np.empty(0, np.uint8)


def to_tensor(name: str, array: Array) -> _native.Tensor:
    return _native.Tensor(kind_of(name, array.dtype), array.shape, bytes_of(array))


def stand_in(name: str, array: Array) -> _native.Tensor:
    """Zeros of its type and shape."""
    return _native.Tensor(kind_of(name, array.dtype), array.shape, None)


def from_tensor(tensor: _native.Tensor) -> Array:
    kind, shape, contents = tensor.parts()
    return contents.view(DTYPES[kind]).reshape(shape)
