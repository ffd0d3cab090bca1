"""Runs Rust functions with parallel loops on NumPy arrays, on a GPU or the CPU's vector units."""

from . import ops
from ._devices import DeviceInfo, devices
from ._gradients import ValueAndGrad
from ._graph import Graph, Plan, Slot
from ._kernels import Kernel, Kernels, Result, compile, load
from ._magic import load_ipython_extension
from ._model import Model, load_onnx
from ._parameters import Parameter
from ._profile import Figures, Profile
from .errors import CompileError, CompileWarning, DeviceError, Diagnostic, Error, Fault, InputError

__all__ = [
    "CompileError",
    "CompileWarning",
    "DeviceError",
    "DeviceInfo",
    "Diagnostic",
    "Error",
    "Fault",
    "Figures",
    "Graph",
    "InputError",
    "Kernel",
    "Kernels",
    "Model",
    "Parameter",
    "Plan",
    "Profile",
    "Result",
    "Slot",
    "ValueAndGrad",
    "compile",
    "devices",
    "load",
    "load_ipython_extension",
    "load_onnx",
    "ops",
]
