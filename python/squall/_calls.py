"""Executions on the caller's own arrays, with plans that are kept for the next call."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from . import _native
from ._arrays import Array, bytes_of
from ._devices import opened, refuse_after_fork
from ._profile import Profile
from .errors import Error, InputError

_OVERLAP_EFFORT = 1 << 20
"""Whether two strided views overlap can take long to decide. Past this they are taken to."""


@dataclass
class Loan:
    name: str
    slot: _native.Slot
    array: Array
    is_written: bool


def _overlap(first: Array, second: Array) -> bool:
    try:
        return bool(np.shares_memory(first, second, max_work=_OVERLAP_EFFORT))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _may_repeat(array: Array) -> bool:
    """Whether two of its elements may be at one place."""
    span = array.itemsize
    for step, length in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if length > 1 and step < span:
            return array.size > 0
        span += step * (length - 1)
    return False


def _check(loans: Sequence[Loan]) -> None:
    for own in (loan for loan in loans if loan.is_written):
        if not own.array.flags.writeable or (not own.array.flags.c_contiguous and _may_repeat(own.array)):
            raise InputError(f"`{own.name}` is updated in place, and is read-only or overlaps itself; pass a copy")
    for first, second in combinations(loans, 2):
        if (first.is_written or second.is_written) and _overlap(first.array, second.array):
            raise InputError(f"`{first.name}` and `{second.name}` overlap, and one is updated in place; pass a copy")


def execute(plan: _native.Plan, loans: Sequence[Loan] = ()) -> Profile:
    refuse_after_fork()
    _check(loans)
    offers = [(loan.name, loan.slot, loan.array.shape, bytes_of(loan.array), loan.is_written) for loan in loans]
    try:
        profile = plan.execute(offers, threading.current_thread() is threading.main_thread())
    except (Error, KeyboardInterrupt) as error:
        # The kernel has had a copy of an array that is not contiguous.
        changed = [loan.name for loan in loans if loan.array.flags.c_contiguous and plan.has_changed(loan.slot)]
        if changed:
            names = ", ".join(f"`{name}`" for name in changed)
            error.args = (f"{error}\nnote: the call has begun to write {names}, which may be partly changed".lstrip(),)
        raise
    finally:
        print(plan.printed(), end="")
    for loan, (*_, contents, _) in zip(loans, offers, strict=True):
        if loan.is_written and not loan.array.flags.c_contiguous:
            loan.array[...] = contents.view(loan.array.dtype).reshape(loan.array.shape)
    return Profile(profile, plan.device())


@dataclass
class Prepared:
    plan: _native.Plan
    inputs: list[_native.Slot]
    outputs: dict[str, _native.Slot]
    device: _native.Device


Build = Callable[[_native.Graph], tuple[list[_native.Slot], dict[str, _native.Slot]]]
"""Adds tasks to a graph, and gives its inputs and outputs."""


def prepare(build: Build, device: str) -> Prepared:
    graph = _native.Graph()
    inputs, outputs = build(graph)
    for slot in outputs.values():
        graph.output(slot)
    target = opened(device)
    return Prepared(_native.Plan(graph, target, False), inputs, outputs, target)


class Plans:
    """The plans that were used last. A call has its plan to itself, so calls on several threads run at once."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._lock = capacity, threading.Lock()
        self._idle: OrderedDict[Hashable, Prepared] = OrderedDict()

    @contextmanager
    def take(self, key: Hashable, build: Build, device: str) -> Iterator[Prepared]:
        with self._lock:
            prepared = self._idle.pop((key, device), None)
        if prepared is None or prepared.device.is_lost():
            prepared = prepare(build, device)
        try:
            yield prepared
        finally:
            with self._lock:
                self._idle[key, device] = prepared
                if len(self._idle) > self._capacity:
                    self._idle.popitem(last=False)
