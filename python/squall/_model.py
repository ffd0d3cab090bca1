"""ONNX models."""

import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._arrays import Array, as_array
from ._devices import opened
from ._operators import call
from ._parameters import bind


class Model:
    """A model whose operators Squall has. It is compiled once, for any lengths of its free axes."""

    def __init__(self, native: _native.Model) -> None:
        self._native, self._outputs = native, native.outputs()
        self._kept: dict[tuple[str, ...], _native.Variants] = {}
        self.inputs = [name for name, _ in native.inputs()]
        """The names of those that it needs, in order."""

    def __call__(self, /, *args: Any, device: str = "auto", **kwargs: Any) -> dict[str, Array]:
        """Gives its outputs by name."""
        arrays = {name: as_array(name, value) for name, value in self._bind(args, kwargs).items()}
        variants = self._kept.setdefault((device, *arrays), _native.Variants(8, None))
        results = call(variants, arrays, lambda lent: variants.add_model(self._native, lent, opened(device)))
        return dict(zip(self._outputs, results, strict=True))

    def __repr__(self) -> str:
        return f"<model of {', '.join(shown for _, shown in self._native.inputs())}>"

    def _bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        return bind("the model", self.inputs, args, kwargs)


def load_onnx(path: str | os.PathLike[str]) -> Model:
    """Reads a file, and any weights that it keeps in its own folder."""
    return Model(_native.Model(path))
