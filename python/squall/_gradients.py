"""A kernel as optimisers want it: one function that gives a value and its gradient."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _parameters
from ._arrays import as_array, is_array

if TYPE_CHECKING:
    from ._kernels import Kernel


@dataclass(frozen=True)
class ValueAndGrad:
    """What `Kernel.value_and_grad` gives."""

    kernel: "Kernel"
    by: tuple[str, ...]

    def __call__(self, /, *args: Any, device: str = "auto", **kwargs: Any) -> tuple[float, Any]:
        """The gradient has its argument's shape, and there is a tuple of them for several parameters."""
        own = list(self.kernel.parameters)[: -len(self.by)]
        values = _parameters.bind(self.kernel.name, own, args, kwargs)
        shapes = {}
        for name in self.by:
            parameter = self.kernel.parameters[name]
            if parameter.is_slice and is_array(values.get(name)):
                array = as_array(name, values[name])
                # SciPy's optimisers pass every point flat.
                if array.ndim == 1 and parameter.dtype.shape and array.nbytes % parameter.dtype.itemsize == 0:
                    shapes[name], values[name] = array.shape, array.reshape(-1, *parameter.dtype.shape)
            elif not parameter.is_slice:
                shapes[name] = parameter.dtype.shape
        result = self.kernel.run(device=device, **values)
        arrays = {name: result.outputs[f"d_{name}"] for name in self.by}
        gradients = tuple(array.reshape(shapes.get(name, array.shape))[()] for name, array in arrays.items())
        return result.returned, gradients if len(gradients) > 1 else gradients[0]
