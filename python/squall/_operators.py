"""Applies an operator: at once to arrays, or as a task to slots."""

import json
import operator as builtin
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import EXACT_IN_FLOATS, Array, as_array, is_array, kind_of
from ._calls import Loan, in_row_major_order
from ._devices import opened
from ._graph import Slot
from .errors import InputError

_LENGTHS = frozenset({"shape", "other", "room", "k"})
"""The options that a plan is not compiled for."""
_MOST_KEPT = 256
_kept: dict[Hashable, _native.Variants] = {}


def _typed(operands: Mapping[str, Any]) -> dict[str, Array | Slot]:
    """A plain number takes the type of the arrays beside it, as in NumPy."""
    numbers = {name: value for name, value in operands.items() if type(value) in (int, float)}
    typed = {name: own if isinstance(own, Slot) else as_array(name, own) for name, own in operands.items()}
    others = [own.dtype for name, own in typed.items() if name not in numbers and name != "condition"]
    for name, number in numbers.items() if others else ():
        try:
            typed[name] = converted = np.asarray(number, others[0])
        except (OverflowError, ValueError) as error:
            raise InputError(f"`{name}` is {number}, which {others[0]} cannot hold") from error
        if others[0].kind != "f" and converted != number:
            raise InputError(f"`{name}` is {number}, which {others[0]} cannot hold")
    return typed


def call(
    variants: _native.Variants,
    arrays: Mapping[str, Array],
    add: Callable[[list[tuple[str, Array]]], None],
    written: str | None = None,
    lengths: Sequence[int] = (),
) -> list[Array]:
    """Runs a plan that suits the arrays. If there is none, `add` makes one."""
    for name, array in arrays.items():
        kind_of(name, array.dtype)
    with in_row_major_order([Loan(name, array, name == written) for name, array in arrays.items()]) as loans:
        lent = [loan.array for loan in loans]
        # Another thread may take the new plan first.
        while (results := variants.try_call(lent, lengths)) is None:
            add(list(zip(arrays, lent, strict=True)))
    return list(results)


def _as_lengths(name: str, value: Any) -> list[int]:
    try:
        lengths = [builtin.index(length) for length in (value if np.iterable(value) else [value])]
    except TypeError as error:
        raise InputError(f"`{name}` must be lengths: {error}") from error
    if not all(0 <= length < 2**32 for length in lengths):
        raise InputError(f"`{name}` is {value}, and a length must be from 0 to 2**32")
    return lengths


def _as_json(options: Mapping[str, Any]) -> str:
    for name, value in options.items():
        if type(value) is int and abs(value) > EXACT_IN_FLOATS:
            raise InputError(f"`{name}` is past 2**53, and would be rounded")
    return json.dumps(options, default=lambda own: np.asarray(own).tolist())


def apply(
    operator: str, operands: Mapping[str, Any], device: str, written: str | None = None, **options: Any
) -> list[Any]:
    """Gives the results. `written` names the operand that changes in place."""
    lengths: dict[str, list[int]] = {}
    flat: list[int] = []
    if not _LENGTHS.isdisjoint(options):
        lengths = {name: _as_lengths(name, options.pop(name)) for name in list(options) if name in _LENGTHS}
        flat = [length for listed in lengths.values() for length in listed]
    key: Hashable = (operator, device, len(flat), *options.values())
    try:
        variants = _kept.get(key)
    except TypeError:
        key = (operator, device, len(flat), _as_json(options))
        variants = _kept.get(key)
    if variants is not None and (results := variants.try_call(list(operands.values()), flat)) is not None:
        return results

    typed = _typed(operands)
    graph = next((own._graph for own in typed.values() if isinstance(own, Slot)), None)
    if written and not (isinstance(typed[written], Slot) if graph else is_array(operands[written])):
        raise InputError(f"`{written}` is updated in place, so it must be {'a slot' if graph else 'an array'}")
    if graph:
        slots = [graph._slot(name, own)._native for name, own in typed.items()]
        return [Slot(graph, slot) for slot in graph._native.operator(operator, slots, _as_json(options | lengths))]
    if variants is None:
        variants = _kept[key] = _native.Variants(16, list(operands).index(written) if written else None)
        for oldest in list(_kept)[:-_MOST_KEPT]:
            _kept.pop(oldest, None)

    def add(arrays: list[tuple[str, Array]]) -> None:
        variants.add_operator(operator, arrays, _as_json(options), list(lengths.items()), opened(device))

    return call(variants, {name: np.asarray(own) for name, own in typed.items()}, add, written, flat)
