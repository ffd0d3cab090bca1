"""A kernel's parameters, and what each accepts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import DTYPES, EXACT_IN_FLOATS, Array, as_array, from_tensor, is_array, kind_of, to_tensor
from .errors import InputError


@dataclass(frozen=True)
class Parameter:
    """A parameter of a kernel."""

    name: str
    type: str
    """As Rust writes it."""
    default: str | None
    """The text of its `#[input]`."""
    dtype: np.dtype[Any]
    """That of its value, or of one element of its slice: `np.zeros(n, parameter.dtype)` fits a slice."""

    @property
    def is_slice(self) -> bool:
        return self.type.startswith("&")

    @property
    def is_output(self) -> bool:
        """Whether it is a `&mut` slice."""
        return self.type.startswith("&mut ")

    def __str__(self) -> str:
        return f"{self.name}: {self.type}"


def parameters_of(entry: _native.Entry) -> dict[str, Parameter]:
    rows = json.loads(entry.parameters())
    return {name: Parameter(name, type, default, _dtype(*element)) for name, type, default, element in rows}


def _dtype(base: str | dict[str, Any], shape: list[int]) -> np.dtype[Any]:
    if isinstance(base, str):
        return np.dtype((DTYPES[base], tuple(shape)))
    offsets, formats = [offset for offset, _ in base["fields"]], [_dtype(*field) for _, field in base["fields"]]
    names = [f"f{position}" for position in range(len(offsets))]
    record = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": base["size"]})
    return np.dtype((record, tuple(shape)))


def _scalars(dtype: np.dtype[Any], start: int = 0) -> Iterator[tuple[int, np.dtype[Any]]]:
    """Each with its offset."""
    if dtype.shape:
        for offset in range(start, start + dtype.itemsize, dtype.base.itemsize):
            yield from _scalars(dtype.base, offset)
    elif dtype.fields and dtype.names:
        for field, offset, *_ in (dtype.fields[name] for name in dtype.names):
            yield from _scalars(field, start + offset)
    else:
        yield start, dtype


def carrier(parameter: Parameter) -> np.dtype[Any]:
    """An element as the engine holds it: a struct whose fields have several types is a row of bytes."""
    return np.dtype((np.uint8, (parameter.dtype.itemsize,))) if parameter.dtype.base.names else parameter.dtype


def empty(parameter: Parameter) -> _native.Tensor:
    element = carrier(parameter)
    return _native.Tensor(kind_of(parameter.name, element.base), (0, *element.shape), None)


def bind(kernel: str, names: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments by name."""
    if len(args) > len(names):
        raise InputError(f"`{kernel}` takes ({', '.join(names)}), and is given {len(args)} arguments")
    if twice := next((name for name in names[: len(args)] if name in kwargs), None):
        raise InputError(f"`{twice}` is given both by position and by name")
    return dict(zip(names, args, strict=False)) | dict(kwargs)


def view(parameter: Parameter, value: Any) -> Array | None:
    """The caller's array for a slice, in the engine's type; `None` for a value that is to be converted."""
    if not parameter.is_slice or isinstance(value, list | tuple | range):
        return None
    array = as_array(parameter.name, value)
    if array.ndim == 0 and not is_array(value):
        raise InputError(f"`{parameter}` takes an array, not {type(value).__name__}")
    if array.dtype.names or parameter.dtype.base.names:
        return _records(parameter, array)
    if array.dtype != parameter.dtype.base:
        wanted = parameter.dtype.base
        raise InputError(f"`{parameter}` takes {wanted}, and is given {array.dtype}; pass `.astype(np.{wanted})`")
    return array


def lend(parameter: Parameter, value: Any) -> Array | None:
    """As `view`, for a call that writes its results there."""
    if parameter.is_output and not is_array(value):
        raise InputError(f"`{parameter}` is updated in place, so it takes an array, not {type(value).__name__}")
    return view(parameter, value)


def _records(parameter: Parameter, array: Array) -> Array:
    element = parameter.dtype.base if parameter.dtype.base.names else parameter.dtype
    if array.dtype.itemsize != element.itemsize or list(_scalars(array.dtype)) != list(_scalars(element)):
        raise InputError(f"`{parameter}` takes records laid out as {element}, and is given {array.dtype}")
    if not element.names:
        return array[..., None].view(element.base)
    if array.shape[array.ndim - parameter.dtype.ndim :] != parameter.dtype.shape:
        raise InputError(f"`{parameter}`: its shape must end in {parameter.dtype.shape}, but is {array.shape}")
    if parameter.dtype.shape and not array.flags.c_contiguous:
        raise InputError(f"`{parameter}` takes arrays of records only in row-major order")
    return array.reshape(
        *array.shape[: array.ndim - parameter.dtype.ndim], max(parameter.dtype.itemsize // element.itemsize, 1)
    ).view(np.uint8)


def tensor(parameter: Parameter, value: Any) -> _native.Tensor:
    """A copy. The engine converts numbers that are not in an array, and refuses those that do not fit."""
    array = view(parameter, value)
    if array is None and parameter.dtype.base.names and isinstance(value, list | tuple):
        array = _records(parameter, _from_tuples(parameter, value))
    elif array is None:
        array = as_array(parameter.name, value)
        if array.dtype.names or parameter.dtype.base.names:
            array = _records(parameter, array)
        elif array.dtype.kind == "f" and parameter.dtype.base.kind != "f" and (abs(array) >= EXACT_IN_FLOATS).any():
            raise InputError(f"`{parameter}` is given floats that may have been rounded; pass integers")
    return to_tensor(parameter.name, array)


def _from_tuples(parameter: Parameter, value: Any) -> Array:
    def loosened(dtype: np.dtype[Any]) -> np.dtype[Any]:
        fields = [(name, loosened(dtype.base[name])) for name in dtype.base.names or ()]
        return np.dtype((np.dtype(fields or object), dtype.shape))

    def is_exact(array: Array, given: Array) -> bool:
        if array.dtype.names:
            return all(is_exact(array[name], given[name]) for name in array.dtype.names)
        if array.dtype.kind == "f":
            return bool((np.isfinite(array) == np.isfinite(given.astype(float))).all())
        return bool((array.astype(object) == given).all())

    try:
        with np.errstate(over="ignore"):
            array = np.array(value, parameter.dtype.base)
        if is_exact(array, np.array(value, loosened(parameter.dtype.base))):
            return array
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"`{parameter}` takes tuples that fit its fields: {error}") from error
    raise InputError(f"`{parameter}` is given a number that its field cannot hold")


def array_of(parameter: Parameter, contents: _native.Tensor) -> Array:
    array = from_tensor(contents)
    if parameter.dtype.base.names:
        return array.view(parameter.dtype.base).reshape(*array.shape[:-1], *parameter.dtype.shape)
    return array
