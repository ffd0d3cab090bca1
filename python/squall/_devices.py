"""Where kernels run."""

import contextlib
import itertools
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import _native
from .errors import DeviceError

_native.find_llvm_in(Path(__file__).parent / "llvm")
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _native.note_fork() if _opened else None)


@dataclass(frozen=True)
class DeviceInfo:
    """A device of this machine."""

    name: str
    description: str
    is_software: bool
    """Whether it imitates a GPU on the CPU, so that its times say nothing about a GPU's."""


@cache
def _first_process() -> int:
    return os.getpid()


def refuse_after_fork() -> None:
    """A forked process has the parent's pools and drivers without their threads, and would wait for ever."""
    if os.getpid() != _first_process():
        raise DeviceError('this process was forked after Squall was used; use `multiprocessing.get_context("spawn")`')


_opened: dict[str, _native.Device] = {}


def opened(name: str) -> _native.Device:
    refuse_after_fork()
    if name not in _opened or _opened[name].is_lost():
        _opened[name] = _native.Device(name)
    return _opened[name]


def devices() -> list[DeviceInfo]:
    """Those that can be used. Asking for another by name says why it cannot."""
    found = []
    for kind in _native.device_kinds():
        with contextlib.suppress(DeviceError):
            for number in itertools.count():
                found.append(DeviceInfo(*opened(f"{kind}:{number}" if number else kind).info()))
    return found
