"""Executions on the caller's own arrays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from . import _native
from ._arrays import Array
from ._devices import refuse_after_fork
from ._profile import Profile
from .errors import InputError

_OVERLAP_EFFORT = 1 << 20
"""Whether two strided views overlap can take long to decide. Past this they are taken to."""


@dataclass
class Loan:
    name: str
    array: Array
    is_written: bool
    slot: _native.Slot | None = None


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


@contextmanager
def in_row_major_order(loans: Sequence[Loan]) -> Iterator[list[Loan]]:
    """Each as it is, or else as a copy with no name, which is copied back if all goes well."""
    refuse_after_fork()
    _check(loans)
    lent = [
        loan if loan.array.flags.c_contiguous else Loan("", loan.array.copy(), loan.is_written, loan.slot)
        for loan in loans
    ]
    yield lent
    for loan, copy in zip(loans, lent, strict=True):
        if loan.is_written and copy is not loan:
            loan.array[...] = copy.array


def execute(plan: _native.Plan, loans: Sequence[Loan] = ()) -> Profile:
    with in_row_major_order(loans) as lent:
        return Profile(plan.execute(lent), plan.device())
