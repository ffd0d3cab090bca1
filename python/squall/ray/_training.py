"""Data-parallel gradient descent, with sharded parameter servers."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import ray
from ray.exceptions import OutOfMemoryError, RayActorError

from .._arrays import Array, as_array
from .._kernels import Kernel
from ..errors import Error, InputError
from ._actors import Server, Worker
from ._cluster import connect
from ._messages import size

_DEATHS = (RayActorError, OutOfMemoryError)
"""Ray raises the second for an actor that it has killed to free memory."""
_ATTEMPTS = 4
"""A worker that dies this often in one step is not going to finish it."""


@dataclass(frozen=True)
class Step:
    """One that has ended."""

    number: int
    loss: float
    """The mean over the workers, before the step."""
    primaries: list[int]
    """The process of each shard's primary."""


@dataclass(frozen=True)
class Trained:
    """What training ends with."""

    parameters: Array
    losses: list[float]
    bytes_sent: int
    """Of the arrays that went to and from the servers and their backups, after a loss too."""
    dense_bytes: int
    """What the same steps would send as whole arrays."""
    replaced: int
    """How many servers and workers were lost."""


class _Shard:
    """A shard's two servers, of which the first is the primary."""

    def __init__(self, values: Array, threshold: float) -> None:
        self.length, self._threshold = len(values), threshold
        self.bytes_sent = self.replaced = 0
        self._servers = [self._start(values), self._start(values)]
        self.primary: int = ray.get(self._servers[0].process.remote())

    def _start(self, values: Array) -> Any:
        self.bytes_sent += values.nbytes
        server: Any = ray.remote(Server)
        return server.options(num_cpus=0, scheduling_strategy="SPREAD").remote(values, self._threshold)

    def ask(self, method: str, *args: Any) -> list[Any]:
        return [getattr(server, method).remote(*args) for server in self._servers]

    def answer(self, asked: list[Any]) -> Any:
        """A live server's. If only one is left, it becomes the primary and gets a new backup."""
        answers = {}
        for server, reference in zip(self._servers, asked, strict=True):
            with contextlib.suppress(*_DEATHS):
                answers[server] = ray.get(reference)
        if not answers:
            raise Error("a shard of the parameters has lost both its primary and its backup")
        if len(answers) == 1:
            [survivor] = answers
            values, self.primary = ray.get([survivor.values.remote(), survivor.process.remote()])
            self._servers, self.replaced = [survivor, self._start(values)], self.replaced + 1
        return next(iter(answers.values()))

    def values(self) -> Array:
        self.bytes_sent += 4 * self.length
        return np.asarray(self.answer(self.ask("values")))

    def stop(self) -> None:
        for server in self._servers:
            ray.kill(server)


class _Team:
    """The workers. One that dies starts again from the servers' parameters, without what it had not sent."""

    def __init__(self, start: Callable[[int], Any], count: int, shards: list[_Shard], scale: float) -> None:
        self._start, self._shards, self._scale = start, shards, scale
        self._workers = [start(number) for number in range(count)]
        self.bytes_sent = self.replaced = 0

    def _begin(self, number: int, news: list[list[Array]]) -> Any:
        self.bytes_sent += sum(map(size, news))
        return self._workers[number].step.remote(self._scale, *news)

    def _finish(self, number: int, begun: Any) -> Any:
        for _ in range(_ATTEMPTS - 1):
            with contextlib.suppress(*_DEATHS):
                return ray.get(begun)
            self._workers[number], self.replaced = self._start(number), self.replaced + 1
            begun = self._begin(number, [[shard.values()] for shard in self._shards])
        return ray.get(begun)

    def step(self, news: list[list[Array]]) -> list[tuple[float, list[Array]]]:
        begun = [self._begin(number, news) for number in range(len(self._workers))]
        return [self._finish(number, own) for number, own in enumerate(begun)]

    def stop(self) -> None:
        for worker in self._workers:
            ray.kill(worker)


def _check(kernel: Kernel, first: Array, workers: int, servers: int, threshold: float) -> None:
    types = {name: own.type for name, own in kernel.parameters.items()}
    if (types.get("parameters"), types.get("gradient"), kernel._entry.returns()) != (
        "&[f32]",
        "&mut [f32]",
        (1, False),
    ):
        raise InputError(
            f"`{kernel.name}` must take `parameters: &[f32]` and `gradient: &mut [f32]`, and return the loss"
        )
    if first.dtype != np.float32:
        raise InputError(f"`parameters` must be float32, and is {first.dtype}")
    if not workers or not 1 <= servers <= first.size or not threshold > 0:
        raise InputError(
            "training needs some `shards`, a `threshold` above zero, and at most one of `servers` a parameter"
        )


def train(
    kernel: Kernel,
    parameters: Any,
    shards: Sequence[Mapping[str, Any]],
    *,
    steps: int,
    rate: float,
    threshold: float,
    servers: int = 2,
    device: str = "auto",
    progress: Callable[[Step], object] | None = None,
    **options: Any,
) -> Trained:
    """Descends the mean of the shards' losses, with a worker for each shard of the kernel's other arguments.

    The kernel takes `parameters: &[f32]`, fills `gradient: &mut [f32]`, which starts as zeros, and returns its loss.
    In a step, each worker moves a parameter by `threshold` or not at all, and keeps the rest for later.
    `options` are those of a Ray actor, for the workers.
    """
    first = as_array("parameters", parameters)
    _check(kernel, first, len(shards), servers, threshold)
    connect()
    stored, worker = [ray.put(dict(shard)) for shard in shards], cast(Any, ray.remote(Worker))
    with contextlib.ExitStack() as running:
        parts, held, losses = np.array_split(first.reshape(-1), servers), list[_Shard](), list[float]()
        for part in parts:
            held.append(_Shard(part, threshold))
            running.callback(held[-1].stop)

        def start(number: int) -> Any:
            placed = worker.options(**{"scheduling_strategy": "SPREAD"} | options)
            return placed.remote(kernel, stored[number], [len(part) for part in parts], threshold, device)

        team, news = _Team(start, len(shards), held, -rate / len(shards)), [[part] for part in parts]
        running.callback(team.stop)
        for number in range(steps):
            own_losses, sent = zip(*team.step(news), strict=True)
            losses.append(float(np.mean(own_losses)))
            if not math.isfinite(losses[-1]):
                raise Error(f"the loss is {losses[-1]} at step {number}; try a lower `rate`")
            by_shard = [list(messages) for messages in zip(*sent, strict=True)]
            asked = [shard.ask("apply", messages) for shard, messages in zip(held, by_shard, strict=True)]
            news = [shard.answer(own) for shard, own in zip(held, asked, strict=True)]
            team.bytes_sent += 2 * sum(map(size, by_shard))
            if progress:
                progress(Step(number, losses[-1], [shard.primary for shard in held]))
        final = np.concatenate([shard.values() for shard in held]).reshape(first.shape)
    bytes_sent, replaced = (sum(getattr(own, name) for own in [team, *held]) for name in ("bytes_sent", "replaced"))
    return Trained(final, losses, bytes_sent, 3 * steps * len(shards) * first.nbytes, replaced)
