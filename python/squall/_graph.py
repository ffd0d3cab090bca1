"""Task graphs, and plans that keep their data between executions."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native, _parameters
from ._arrays import DTYPES, as_array, from_tensor, to_tensor
from ._calls import execute
from ._devices import opened
from ._profile import Profile
from .errors import InputError

if TYPE_CHECKING:
    from ._kernels import Kernel
    from ._model import Model


class Slot:
    """Data in a graph: an array, a value, or what a task gives."""

    def __init__(self, graph: Graph, native: _native.Slot) -> None:
        self._graph, self._native = graph, native
        self._parameter: _parameters.Parameter | None = None
        self._has_fixed_shape = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._graph._native.describe(self._native)[0]]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._graph._native.describe(self._native)[1])

    def __repr__(self) -> str:
        return f"<slot of {self.dtype}{list(self.shape)}>"


class Graph:
    """Calls of kernels, operators and models, in order, and their data."""

    def __init__(self) -> None:
        self._native = _native.Graph()

    def array(self, data: Any, *, keep_on_device: bool = False) -> Slot:
        """Adds a copy of an array or a number. One that is kept is copied in once, and out only when it is read."""
        return self._add(to_tensor("data", as_array("data", data)), keep_on_device)

    def task(self, kernel: Kernel, /, *args: Any, **kwargs: Any) -> Any:
        """Adds a call, whose arguments are slots or data. Gives `None`, or slots for what it returns."""
        values = kernel._bind(args, kwargs)
        if lost := kernel._lost_output([name for name, value in values.items() if isinstance(value, Slot)]):
            raise InputError(f"the result would be lost; pass a slot from `graph.array(…)` for `{lost}`")
        return kernel._as_returned(self._add_task(kernel, values, ())[1])

    def model(self, model: Model, /, *args: Any, **kwargs: Any) -> dict[str, Slot]:
        """Adds a model for inputs of these shapes, and gives its outputs by name."""
        inputs = [(name, self._slot(name, value)._native) for name, value in model._bind(args, kwargs).items()]
        return {name: Slot(self, slot) for name, slot in self._native.model(model._native, inputs)}

    def output(self, *slots: Slot) -> None:
        """Has operators' results copied out. Otherwise only later tasks can reach them, and they may be fused away."""
        for slot in slots:
            self._native.output(slot._native)

    def plan(self, device: str = "auto", *, profile_tasks: bool = False) -> Plan:
        """Compiles the graph as it is now."""
        return Plan(self, device, profile_tasks, {})

    def _add(self, tensor: _native.Tensor, keep_on_device: bool) -> Slot:
        return Slot(self, self._native.tensor(tensor, keep_on_device))

    def _slot(self, name: str, value: Any) -> Slot:
        """For an operator or a model, which is compiled for the shape."""
        slot = value if isinstance(value, Slot) else self._add(to_tensor(name, as_array(name, value)), False)
        slot._has_fixed_shape = True
        return slot

    def _add_task(
        self, kernel: Kernel, values: Mapping[str, Any], kept: Collection[str]
    ) -> tuple[dict[str, Slot], list[Slot]]:
        if unknown := next((name for name in kept if name not in kernel.parameters), None):
            raise InputError(f"`keep_on_device` names `{unknown}`; it takes a list from {list(kernel.parameters)}")
        slots = {name: value for name, value in values.items() if isinstance(value, Slot)}
        given = {
            name: _parameters.tensor(kernel.parameters[name], values[name]) for name in values.keys() - slots.keys()
        }
        stand_ins = {}
        for name, slot in slots.items():
            parameter = kernel.parameters[name]
            if parameter.is_slice and slot.dtype != _parameters.carrier(parameter).base:
                raise InputError(f"`{parameter}` takes {parameter.dtype.base}, and is given {slot}")
            if not parameter.is_slice and len(values) < len(kernel.parameters):
                raise InputError(f"`{parameter}` is a slot, whose value an `#[input]` cannot use; give every argument")
            stand_ins[name] = _native.Tensor(*self._native.describe(slot._native), None)
        tensors = zip(kernel.parameters, kernel._entry.resolve(given, stand_ins), strict=True)
        slots = {name: slots.get(name) or self._add(tensor, name in kept) for name, tensor in tensors}
        returned = self._native.task(kernel._entry, [slot._native for slot in slots.values()])
        for name, slot in slots.items():
            slot._parameter = kernel.parameters[name]
        return slots, [Slot(self, slot) for slot in returned]


class Plan:
    """A graph, compiled for a device, with its own copy of the data. Each execution starts from the last one's results.

    `plan[slot]` reads a copy of a slot, and `plan[slot] = value` gives it new contents.
    """

    def __init__(self, graph: Graph, device: str, profile_tasks: bool, names: Mapping[str, Slot]) -> None:
        self._native, self._names = _native.Plan(graph._native, opened(device), profile_tasks), names

    def execute(self) -> Profile:
        return execute(self._native)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, key: Slot | str) -> Any:
        slot = self._find(key)
        contents = self._native.fetch(slot._native)
        array = _parameters.array_of(slot._parameter, contents) if slot._parameter else from_tensor(contents)
        return array if array.ndim else array.item()

    def __setitem__(self, key: Slot | str, value: Any) -> None:
        slot = self._find(key)
        if slot._parameter and not slot._has_fixed_shape:
            return self._native.set(slot._native, _parameters.tensor(slot._parameter, value))
        array = as_array("value", value)
        if array.shape != slot.shape or (array.ndim and array.dtype != slot.dtype):
            raise InputError(f"the plan was made for {slot}, and is given {array.dtype}{list(array.shape)}")
        self._native.set(slot._native, to_tensor("value", array))

    def _find(self, key: Slot | str) -> Slot:
        if isinstance(key, Slot):
            return key
        if key not in self._names:
            raise KeyError(f"the plan has no `{key}`; it takes {', '.join(self._names) or 'slots of its graph'}")
        return self._names[key]
