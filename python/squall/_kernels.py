"""Kernel files, and calls of their entries."""

import os
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import _native, _parameters
from ._arrays import Array, from_tensor, stand_in
from ._calls import Loan, execute
from ._devices import opened
from ._gradients import ValueAndGrad
from ._graph import Graph, Plan
from ._profile import Profile
from .errors import CompileWarning, InputError

T = TypeVar("T")


@dataclass(frozen=True)
class _Source:
    name: str
    text: str
    constants: tuple[tuple[str, str], ...]
    modules: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class _Derivation:
    """How a kernel comes from another."""

    of: "Kernel"
    mode: Literal["gradient", "tangent"]
    by: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    """All that a call gives."""

    returned: Any
    """`None`, a number or a tuple of numbers."""
    outputs: dict[str, Array]
    """Each `&mut` array: the caller's own, or the one that its `#[input]` made."""
    profile: Profile


class Kernel:
    """A `#[kernel]` or `#[graph]` function. It can be pickled, and called from several threads."""

    def __init__(self, source: _Source, name: str, entry: _native.Entry, taken: _Derivation | None = None) -> None:
        self._source, self._entry, self._calls = source, entry, _native.Calls(entry)
        self._taken = taken
        self._derivatives: dict[_Derivation, Kernel] = {}
        self.name = name
        self.parameters: Mapping[str, _parameters.Parameter] = _parameters.parameters_of(entry)

    def __call__(self, /, *args: Any, device: str = "auto", **kwargs: Any) -> Any:
        """Updates the `&mut` arrays in place, and gives what the function returns."""
        if (returned := self._calls.try_call(args, kwargs, device)) is not NotImplemented:
            return returned
        values = self._bind(args, kwargs)
        if lost := self._lost_output(values):
            raise InputError(f"the result would be lost; pass an array for `{lost}`, or use `.run(…).outputs`")
        return self._run(values, device).returned

    def run(self, /, *args: Any, device: str = "auto", **kwargs: Any) -> Result:
        """As a call, with the outputs and the profile."""
        return self._run(self._bind(args, kwargs), device)

    def plan(
        self,
        /,
        *args: Any,
        device: str = "auto",
        keep_on_device: Collection[str] = (),
        profile_tasks: bool = False,
        **kwargs: Any,
    ) -> Plan:
        """A plan of this one task, on copies of the arguments, which it knows by name."""
        graph = Graph()
        slots, returned = graph._add_task(self, self._bind(args, kwargs), keep_on_device)
        names = ["return"] if len(returned) == 1 else [f"return.{position}" for position in range(len(returned))]
        return Plan(graph, device, profile_tasks, slots | dict(zip(names, returned, strict=True)))

    def gradient(self, *by: str) -> "Kernel":
        """The kernel that also writes the derivative of the returned float by each parameter `x` into a further `d_x`."""
        return _derived(_Derivation(self, "gradient", by))

    def tangent(self, *by: str) -> "Kernel":
        """The kernel that takes a direction `t_x` for each parameter `x`, and also gives the derivative along it."""
        return _derived(_Derivation(self, "tangent", by))

    def value_and_grad(self, *by: str) -> ValueAndGrad:
        """A function of the kernel's arguments that gives its result and its gradient, by default by the first one."""
        by = by or tuple(self.parameters)[:1]
        return ValueAndGrad(self.gradient(*by), by)

    def arguments(self, path: str | os.PathLike[str]) -> dict[str, Array]:
        """The tensors of an `.npz` or `.safetensors` file that have the names of parameters, to pass with `**`."""
        tensors = self._entry.archived(os.fspath(path))
        return {name: from_tensor(tensor) for name, tensor in tensors}

    def emit(self, target: Literal["wgsl", "ptx", "wasm", "ir", "schedule"]) -> str:
        """The generated code."""
        return self._entry.emit(target)

    def __repr__(self) -> str:
        return f"<kernel {self.name}({', '.join(map(str, self.parameters.values()))})>"

    def __reduce__(self) -> tuple[Any, ...]:
        return (_restored, (self._source, self.name)) if self._taken is None else (_derived, (self._taken,))

    def _bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        values = _parameters.bind(self.name, list(self.parameters), args, kwargs)
        if unknown := next((name for name in values if name not in self.parameters), None):
            raise InputError(f"`{self.name}` has no parameter `{unknown}`; it takes ({', '.join(self.parameters)})")
        return values

    def _lost_output(self, reachable: Collection[str]) -> str | None:
        """A `&mut` parameter, if the caller could see no result at all."""
        outputs = [name for name, parameter in self.parameters.items() if parameter.is_output]
        return None if self._entry.returns()[0] or set(outputs) & set(reachable) else next(iter(outputs), None)

    def _as_returned(self, values: list[T]) -> T | tuple[T, ...] | None:
        return tuple(values) if values and self._entry.returns()[1] else next(iter(values), None)

    def _run(self, values: Mapping[str, Any], device: str) -> Result:
        all_of = self.parameters
        views = {name: _parameters.lend(all_of[name], value) for name, value in values.items()}
        lent = {name: array for name, array in views.items() if array is not None}
        given = {name: _parameters.tensor(all_of[name], values[name]) for name in values.keys() - lent.keys()}
        needs_shapes = len(values) < len(all_of)
        stand_ins = {name: stand_in(name, array if needs_shapes else array.flat[:0]) for name, array in lent.items()}
        tensors = dict(zip(all_of, self._entry.resolve(given, stand_ins), strict=True))

        size = sum(array.nbytes for array in lent.values())
        prepared = self._calls.take(device, size) or self._prepare(tensors, device, size)
        try:
            plan, slots = prepared.plan, dict(zip(all_of, prepared.arguments, strict=True))
            for name in all_of.keys() - lent.keys():
                plan.set(slots[name], tensors[name])
            profile = execute(
                plan, [Loan(name, own, all_of[name].is_output, slots[name]) for name, own in lent.items()]
            )
            outputs = {
                name: values[name] if name in lent else _parameters.array_of(own, plan.fetch(slots[name]))
                for name, own in all_of.items()
                if own.is_output
            }
            returned = [from_tensor(plan.fetch(slot)).item() for slot in prepared.returned]
        finally:
            self._calls.put_back(prepared)
        return Result(self._as_returned(returned), outputs, profile)

    def _prepare(self, tensors: Mapping[str, _native.Tensor], device: str, size: int) -> _native.Prepared:
        graph, target = _native.Graph(), opened(device)
        first = [_parameters.empty(own) if own.is_slice else tensors[name] for name, own in self.parameters.items()]
        slots = [graph.tensor(tensor, False) for tensor in first]
        returned = graph.task(self._entry, slots)
        return _native.Prepared(_native.Plan(graph, target, False), slots, returned, device, target, size)


class Kernels:
    """The entries of a file, as attributes and by name. Iterating gives their names."""

    def __init__(self, source: _Source) -> None:
        file = _native.File(source.name, source.text, dict(source.constants), list(source.modules))
        self._source, self._warnings = source, file.check()
        self._entries = {name: Kernel(source, name, file.entry(name)) for name in file.entries()}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._entries:
            raise KeyError(self._lacks(name))
        return self._entries[name]

    def __getattr__(self, name: str) -> Kernel:
        if name not in self._entries:
            raise AttributeError(self._lacks(name))
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __dir__(self) -> list[str]:
        return list(self._entries)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self._entries.values())) or "<no kernels>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (self._source,)

    def _lacks(self, name: str) -> str:
        return f"{self._source.name} has no entry `{name}`; it has {', '.join(self._entries) or 'none'}"


@lru_cache(maxsize=32)
def _shared(source: _Source) -> Kernels:
    """So that a process which unpickles a kernel for every task compiles it once."""
    return Kernels(source)


def _restored(source: _Source, name: str) -> Kernel:
    return _shared(source)[name]


def _derived(how: _Derivation) -> Kernel:
    """The original keeps it, so that it is compiled once."""
    original = how.of
    if how not in original._derivatives:
        differentiate = original._entry.gradient if how.mode == "gradient" else original._entry.tangent
        original._derivatives[how] = Kernel(original._source, original.name, differentiate(list(how.by)), how)
    return original._derivatives[how]


def compile(
    source: str,
    *,
    name: str = "kernel.rs",
    constants: Mapping[str, str | float] | None = None,
    modules: Mapping[str, str] | None = None,
) -> Kernels:
    """Checks source text. `name` is what messages call it; `constants` replaces values of its `const`s.

    `modules` gives the text of each file that a `mod name;` needs, by a path such as `"terms.rs"`.
    """
    in_rust = {key: str(own).lower() if isinstance(own, bool) else str(own) for key, own in (constants or {}).items()}
    kernels = Kernels(_Source(name, source, tuple(in_rust.items()), tuple((modules or {}).items())))
    for warning in kernels._warnings:
        warnings.warn(warning.rendered, CompileWarning, stacklevel=2)
    return kernels


def load(path: str | os.PathLike[str], *, constants: Mapping[str, str | float] | None = None) -> Kernels:
    """As `compile`, from a file and those of its modules."""
    try:
        source = Path(path).read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8, as Rust's source must be: {error}") from error
    name = os.fspath(path)
    return compile(source, name=name, constants=constants, modules=dict(_native.File.modules(name)))
