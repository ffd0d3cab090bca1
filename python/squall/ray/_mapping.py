"""One kernel over many pieces of data."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import ray

from .._arrays import Array
from .._kernels import Kernel
from .._profile import Figures
from ..errors import InputError
from ._cluster import connect, run

if TYPE_CHECKING:
    from ray.data import Dataset

Operator = Callable[[Any, Any], Any]
Combine = Operator | Sequence[Operator] | None
"""How two returned values become one, such as `operator.add` or `max`; for a tuple, that or one for each part."""

_WAITING_PER_CORE = 2
"""Enough to keep the workers busy, while a generator of shards is read no faster than they work."""


@dataclass(frozen=True)
class Report:
    """Where a shard ran, and what it took."""

    shard: int
    node: str
    process: int
    figures: Figures


@dataclass(frozen=True)
class Mapped:
    """The results of all the shards."""

    returned: Any
    """Combined in the order of the shards, so that it does not depend on timing."""
    outputs: dict[str, Array]
    """Each `&mut` array, joined along its first axis."""
    reports: list[Report]


def _combiner(kernel: Kernel, combine: Combine) -> Operator:
    count, is_tuple = kernel._entry.returns()
    operators = [combine] * count if callable(combine) else list(combine or ())
    if len(operators) != count:
        raise InputError(f"`{kernel.name}` returns {count} values; `combine` must say how each adds up, as `max` would")
    if is_tuple and count:
        return lambda a, b: tuple(own(x, y) for own, x, y in zip(operators, a, b, strict=True))
    return operators[0] if operators else lambda a, b: None


def _run_shard(
    kernel: Kernel, number: int, shard: Mapping[str, Any], shared: Mapping[str, Any], device: str
) -> tuple[Any, dict[str, Array], Report]:
    result = run(kernel, {**shared, **shard}, device)
    node = ray.get_runtime_context().get_node_id()
    return result.returned, result.outputs, Report(number, node, os.getpid(), result.profile.total)


def map_shards(
    kernel: Kernel,
    shards: Iterable[Mapping[str, Any]],
    *,
    shared: Mapping[str, Any] | None = None,
    combine: Combine = None,
    device: str = "auto",
    progress: Callable[[Report], object] | None = None,
    **options: Any,
) -> Mapped:
    """Runs the kernel once for each shard of arguments, and with the `shared` ones, which are stored once.

    `progress` hears of each shard as it ends. `options` are those of a Ray task, such as `num_gpus` or `max_retries`.
    """
    combined = _combiner(kernel, combine)
    connect()
    # CUDA reads once which GPUs a process may use, so a worker that is given some must not go on to another task.
    reuse = {"max_calls": 1} if options.get("num_gpus") else {}
    settings: dict[str, Any] = {"num_returns": 1} | reuse | options
    task: Any = ray.remote(**settings)(_run_shard)
    stored, running, done = ray.put(dict(shared or {})), list[Any](), dict[int, Any]()

    def wait_until(most_running: int) -> None:
        while len(running) > most_running:
            [ready], running[:] = ray.wait(running)
            report = (outcome := ray.get(ready))[2]
            done[report.shard] = outcome
            if progress:
                progress(report)

    try:
        for number, shard in enumerate(shards):
            running.append(task.remote(kernel, number, dict(shard), stored, device))
            wait_until(_WAITING_PER_CORE * int(ray.cluster_resources().get("CPU", 1)))
        wait_until(0)
    finally:
        for unwanted in running:
            ray.cancel(unwanted)
    if not done:
        raise InputError("`shards` is empty")
    returned, outputs, reports = zip(*(done[number] for number in range(len(done))), strict=True)
    joined = {name: np.concatenate([own[name] for own in outputs]) for name in outputs[0]}
    return Mapped(reduce(combined, returned), joined, list(reports))


def _arguments(kernel: Kernel, batch: Mapping[str, Array], shared: Mapping[str, Any] | None) -> dict[str, Any]:
    columns = {name: column for name, column in batch.items() if name in kernel.parameters}
    if not columns:
        raise InputError(f"none of the columns {list(batch)} is a parameter of `{kernel.name}`")
    return {**(shared or {}), **columns}


def map_dataset(
    kernel: Kernel, dataset: Dataset, *, shared: Mapping[str, Any] | None = None, device: str = "auto", **options: Any
) -> Dataset:
    """Runs the kernel on each batch. Columns go to the parameters of their names, and `&mut` arrays become columns.

    `options` are those of `Dataset.map_batches`.
    """

    def transform(batch: Any) -> Any:
        return {**batch, **run(kernel, _arguments(kernel, batch, shared), device).outputs}

    return dataset.map_batches(transform, batch_format="numpy", **options)


def reduce_dataset(
    kernel: Kernel,
    dataset: Dataset,
    combine: Combine,
    *,
    shared: Mapping[str, Any] | None = None,
    device: str = "auto",
    **options: Any,
) -> Any:
    """As `map_dataset`, and gives the batches' returned values combined, in the order in which Ray hands them over."""
    combined = _combiner(kernel, combine)
    if not kernel._entry.returns()[0]:
        raise InputError(f"`{kernel.name}` returns nothing to combine; use `map_dataset`")

    def transform(batch: Any) -> Any:
        returned = run(kernel, _arguments(kernel, batch, shared), device).returned
        # As bytes, since a column's type would otherwise depend on the size of each integer.
        return {"returned": np.array([pickle.dumps(returned)], object)}

    rows = dataset.map_batches(transform, batch_format="numpy", **options).take_all()
    if not rows:
        raise InputError("the dataset is empty")
    return reduce(combined, (pickle.loads(row["returned"]) for row in rows))
