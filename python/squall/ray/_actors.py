"""The two kinds of process in training."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import Array
from .._kernels import Kernel
from . import _messages
from ._cluster import keep_to_own_cores, own_device, run


class Server:
    """Holds one shard of the parameters. A primary and its backup get the same messages, and so hold the same."""

    def __init__(self, values: Array, threshold: float) -> None:
        keep_to_own_cores()
        self._values, self._threshold = values.copy(), threshold

    def apply(self, messages: list[Array]) -> list[Array]:
        """Gives what brings a worker up to date: the same messages, or the shard if that is smaller."""
        _messages.apply(messages, self._threshold, self._values)
        return messages if _messages.size(messages) < self._values.nbytes else [self._values]

    def values(self) -> Array:
        return self._values

    def process(self) -> int:
        return os.getpid()


class Worker:
    """Holds one shard of the data, a copy of the parameters, and what it has not sent of its gradients."""

    def __init__(
        self, kernel: Kernel, data: Mapping[str, Any], lengths: list[int], threshold: float, device: str
    ) -> None:
        self._kernel, self._data, self._threshold, self._device = kernel, data, threshold, device
        self._parameters, self._cuts = np.zeros(sum(lengths), np.float32), np.cumsum(lengths)[:-1]
        self._encoders = [_messages.Encoder(length, threshold, own_device(device)) for length in lengths]

    def step(self, scale: float, *news: list[Array]) -> tuple[float, list[Array]]:
        """Gives the loss, and a message for each server."""
        keep_to_own_cores()
        for messages, values in zip(news, np.split(self._parameters, self._cuts), strict=True):
            _messages.apply(messages, self._threshold, values)
        arguments = {**self._data, "parameters": self._parameters, "gradient": np.zeros_like(self._parameters)}
        result = run(self._kernel, arguments, self._device)
        changes = np.split(result.outputs["gradient"] * np.float32(scale), self._cuts)
        return result.returned, [own.encode(change) for own, change in zip(self._encoders, changes, strict=True)]
