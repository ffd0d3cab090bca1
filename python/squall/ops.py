"""The operator library.

Given arrays, an operator runs at once on `device` and gives arrays. Given any `Slot`, it adds a task to that slot's
graph and gives slots. Operands must have one type, which a plain number takes on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import as_array, kind_of
from ._graph import Slot
from ._operators import apply as _apply

Axes = int | Sequence[int] | None
Binary = Literal["add", "sub", "mul", "div", "min", "max", "relu_gradient"]
Comparison = Literal["equal", "not_equal", "less", "less_or_equal", "greater", "greater_or_equal"]
Unary = Literal[
    "neg", "abs", "relu", "sqrt", "exp", "log", "sin", "cos", "tanh", "erf", "sigmoid", "floor", "ceil", "round"
]
Reduction = Literal["sum", "product", "mean", "min", "max"]


@dataclass(frozen=True)
class Csr:
    """A sparse matrix as compressed rows; SciPy's `m` is `Csr(m.shape, m.indptr, m.indices, m.data)`."""

    shape: tuple[int, ...]
    offsets: Any
    columns: Any
    values: Any


@dataclass(frozen=True, kw_only=True)
class Sliding:
    """How a convolution or a pool moves over an image: a number for each axis, or one for all."""

    stride: int | Sequence[int] = 1
    dilation: int | Sequence[int] = 1
    before: int | Sequence[int] = 0
    """The padding at the start of each axis."""
    after: int | Sequence[int] = 0
    groups: int = 1
    rounds_up: bool = False
    """Whether a pool's last window may reach past the padding."""
    counts_padding: bool = False


_PLAIN = Sliding()


def _listed(numbers: Axes) -> Any:
    if type(numbers) is int:
        return (numbers,)
    return None if numbers is None else tuple(np.atleast_1d(numbers).tolist())


def _moving(sliding: Sliding) -> dict[str, Any]:
    return vars(sliding) | {name: _listed(getattr(sliding, name)) for name in ("stride", "dilation", "before", "after")}


def _over(x: Any, axes: Axes, keep: bool) -> dict[str, Any]:
    return {"axes": tuple(range(len(np.shape(x)))) if keep and axes is None else _listed(axes), "keeps": keep}


def _parts(name: str, s: Csr) -> dict[str, Any]:
    return {f"{name}.offsets": s.offsets, f"{name}.columns": s.columns, f"{name}.values": s.values}


def binary(how: Binary, a: Any, b: Any, *, device: str = "auto") -> Any:
    """With NumPy's broadcasting. `min` and `max` propagate NaN."""
    return _apply("binary", {"a": a, "b": b}, device, how=how.replace("_", ""))[0]


def compare(how: Comparison, a: Any, b: Any, *, device: str = "auto") -> Any:
    """Gives `bool`s."""
    return _apply("compare", {"a": a, "b": b}, device, how=how.replace("_", ""))[0]


def power(a: Any, b: Any, *, device: str = "auto") -> Any:
    """`a` to the power `b`, of the type of `a`."""
    return _apply("power", {"a": a, "b": b}, device)[0]


def select(condition: Any, a: Any, b: Any, *, device: str = "auto") -> Any:
    """`a` where `condition` holds, and `b` elsewhere."""
    return _apply("select", {"condition": condition, "a": a, "b": b}, device)[0]


def unary(how: Unary, x: Any, *, device: str = "auto") -> Any:
    """Integers have `neg`, `abs` and `relu`."""
    return _apply("unary", {"x": x}, device, how=how)[0]


def cast(x: Any, dtype: DTypeLike, *, device: str = "auto") -> Any:
    """By the rules of Rust's `as`."""
    return _apply("cast", {"x": x}, device, how=kind_of("dtype", np.dtype(dtype)))[0]


def axpy(alpha: float, x: Any, y: Any, *, device: str = "auto") -> None:
    """`y += alpha * x`, in place."""
    _apply("axpy", {"x": x, "y": y}, device, "y", alpha=alpha)


def axpby(alpha: float, a: Any, beta: float, b: Any, *, device: str = "auto") -> Any:
    """`alpha * a + beta * b`"""
    return _apply("axpby", {"a": a, "b": b}, device, alpha=alpha, beta=beta)[0]


def bias(how: Binary, x: Any, bias: Any, axis: int, *, device: str = "auto") -> Any:
    """`binary` of `x` and a vector that runs along one of its axes."""
    return _apply("bias", {"x": x, "bias": bias}, device, how=how.replace("_", ""), axis=axis)[0]


def expand(x: Any, shape: Sequence[int], *, device: str = "auto") -> Any:
    """A copy of `x`, broadcast to a shape."""
    return _apply("expand", {"x": x}, device, shape=shape)[0]


def reduce(how: Reduction, x: Any, axes: Axes = None, *, keep: bool = False, device: str = "auto") -> Any:
    """Over some axes, or all. With `keep` they stay, with a length of 1."""
    return _apply("reduce", {"x": x}, device, how=how, **_over(x, axes, keep))[0]


def variance(x: Any, axes: Axes = None, *, keep: bool = False, correction: int = 0, device: str = "auto") -> Any:
    """`correction` is 0 for a population, and 1 for a sample."""
    return _apply("variance", {"x": x}, device, correction=correction, **_over(x, axes, keep))[0]


def argmin(x: Any, axes: Axes = None, *, keep: bool = False, device: str = "auto") -> Any:
    """Where the least is: the first of equals, or a NaN."""
    return _apply("argmin", {"x": x}, device, **_over(x, axes, keep))[0]


def argmax(x: Any, axes: Axes = None, *, keep: bool = False, device: str = "auto") -> Any:
    """Where the greatest is: the first of equals, or a NaN."""
    return _apply("argmax", {"x": x}, device, **_over(x, axes, keep))[0]


def log_sum_exp(x: Any, axes: Axes = None, *, keep: bool = False, device: str = "auto") -> Any:
    """With no overflow."""
    return _apply("log_sum_exp", {"x": x}, device, **_over(x, axes, keep))[0]


def softmax(x: Any, axes: Axes = None, *, device: str = "auto") -> Any:
    """`exp(x)`, scaled to add up to one over the axes."""
    return _apply("softmax", {"x": x}, device, axes=_listed(axes))[0]


def cumulative_sum(x: Any, axis: int | None = None, *, device: str = "auto") -> Any:
    """Along an axis, or along all the elements as one row."""
    return _apply("cumulative_sum", {"x": x}, device, axis=axis)[0]


def histogram(x: Any, bins: int, low: float, high: float, *, device: str = "auto") -> Any:
    """Counts in equal bins, the last of which includes `high`."""
    return _apply("histogram", {"x": x}, device, bins=bins, low=low, high=high)[0]


def matmul(a: Any, b: Any, *, transpose_a: bool = False, transpose_b: bool = False, device: str = "auto") -> Any:
    """As NumPy's."""
    return _apply("matmul", {"a": a, "b": b}, device, transposes_a=transpose_a, transposes_b=transpose_b)[0]


def gram(x: Any, *, device: str = "auto") -> Any:
    """`x.T @ x`"""
    return _apply("gram", {"x": x}, device)[0]


def transpose(x: Any, *, device: str = "auto") -> Any:
    """Reverses the order of the axes."""
    return _apply("transpose", {"x": x}, device)[0]


def permute(x: Any, order: Sequence[int], *, device: str = "auto") -> Any:
    """Makes axis `k` of the result what `order[k]` is of `x`."""
    return _apply("permute", {"x": x}, device, order=order)[0]


def reshape(x: Any, shape: Sequence[int], *, device: str = "auto") -> Any:
    """A copy in another shape."""
    return _apply("reshape", {"x": x}, device, shape=shape)[0]


def concatenate(parts: Sequence[Any], axis: int = 0, *, device: str = "auto") -> Any:
    """Joins arrays along an axis."""
    return _apply(
        "concatenate", {f"parts[{position}]": part for position, part in enumerate(parts)}, device, axis=axis
    )[0]


def least_squares(a: Any, b: Any, *, device: str = "auto") -> Any:
    """The `x` for which `a @ x` is nearest to `b`."""
    return _apply("least_squares", {"a": a, "b": b}, device)[0]


def sort(x: Any, axis: int = -1, *, descending: bool = False, device: str = "auto") -> Any:
    """Along an axis. It is stable, and a NaN counts as greater than any number."""
    return _apply("sort", {"x": x}, device, axis=axis, descending=descending)[0]


def argsort(x: Any, axis: int = -1, *, descending: bool = False, device: str = "auto") -> Any:
    """Where along the axis each element of `sort` was."""
    return _apply("argsort", {"x": x}, device, axis=axis, descending=descending)[0]


def sort_by_key(
    keys: Any, values: Any, axis: int = -1, *, descending: bool = False, device: str = "auto"
) -> tuple[Any, ...]:
    """The keys in order, and the values in the order of their keys. The values may have further axes."""
    return tuple(_apply("sort_by_key", {"keys": keys, "values": values}, device, axis=axis, descending=descending))


def top_k(x: Any, k: int, axis: int = -1, *, largest: bool = True, device: str = "auto") -> tuple[Any, ...]:
    """The `k` greatest or least along an axis, in order, and where they were."""
    return tuple(_apply("top_k", {"x": x}, device, k=k, axis=axis, descending=largest))


def fft(x: Any, axis: int = -1, *, inverse: bool = False, device: str = "auto") -> Any:
    """As NumPy's `fft` or `ifft`, of any length. A slot holds the real and the imaginary parts in a further last axis."""
    operator = "inverse_fft" if inverse else "fft"
    if isinstance(x, Slot):
        return _apply(operator, {"x": x}, device, axis=axis)[0]
    numbers = as_array("x", x)
    numbers = np.asarray(numbers, np.complex64 if numbers.dtype.char in "efF" else np.complex128, order="C")
    parts = numbers[..., None].view(numbers.real.dtype)
    return _apply(operator, {"x": parts}, device, axis=axis)[0].view(numbers.dtype)[..., 0]


def to_sparse(x: Any, room: int, *, device: str = "auto") -> Csr:
    """The entries that are not zero, of which there may be `room`."""
    return Csr(np.shape(x), *_apply("to_sparse", {"x": x}, device, room=room))


def to_dense(s: Csr, *, device: str = "auto") -> Any:
    """With its zeros."""
    return _apply("to_dense", _parts("s", s), device, shape=s.shape)[0]


def sparse_transpose(s: Csr, *, device: str = "auto") -> Csr:
    """`s.T`"""
    return Csr(s.shape[::-1], *_apply("sparse_transpose", _parts("s", s), device, shape=s.shape))


def sparse_add(a: Csr, b: Csr, *, device: str = "auto") -> Csr:
    """`a + b`"""
    return Csr(a.shape, *_apply("sparse_add", _parts("a", a) | _parts("b", b), device, shape=a.shape, other=b.shape))


def sparse_times_dense(s: Csr, x: Any, *, device: str = "auto") -> Any:
    """`s @ x`"""
    return _apply("sparse_times_dense", _parts("s", s) | {"x": x}, device, shape=s.shape)[0]


def dense_times_sparse(x: Any, s: Csr, *, device: str = "auto") -> Any:
    """`x @ s`"""
    return _apply("dense_times_sparse", _parts("s", s) | {"x": x}, device, shape=s.shape)[0]


def sparse_times_sparse(a: Csr, b: Csr, room: int, *, device: str = "auto") -> Csr:
    """`a @ b`, which may have `room` entries."""
    return Csr(
        (a.shape[0], b.shape[1]),
        *_apply(
            "sparse_times_sparse", _parts("a", a) | _parts("b", b), device, shape=a.shape, other=b.shape, room=room
        ),
    )


def convolve(
    x: Any, filter: Any, bias: Any = None, sliding: Sliding = _PLAIN, *, relu: bool = False, device: str = "auto"
) -> Any:
    """`x` is `[batch, inputs, image…]`, and `filter` is `[outputs, inputs / groups, kernel…]`."""
    return _apply(
        "convolve",
        {"x": x, "filter": filter} | ({} if bias is None else {"bias": bias}),
        device,
        relu=relu,
        **_moving(sliding),
    )[0]


def convolve_data_gradient(
    x: Any, filter: Any, gradient: Any, sliding: Sliding = _PLAIN, *, device: str = "auto"
) -> Any:
    """With respect to `x`, from that with respect to the result before any ReLU."""
    return _apply(
        "convolve_data_gradient", {"x": x, "filter": filter, "gradient": gradient}, device, **_moving(sliding)
    )[0]


def convolve_filter_gradient(
    x: Any, filter: Any, gradient: Any, sliding: Sliding = _PLAIN, *, device: str = "auto"
) -> Any:
    """With respect to `filter`, from that with respect to the result before any ReLU."""
    return _apply(
        "convolve_filter_gradient", {"x": x, "filter": filter, "gradient": gradient}, device, **_moving(sliding)
    )[0]


def max_pool(x: Any, kernel: int | Sequence[int], sliding: Sliding = _PLAIN, *, device: str = "auto") -> Any:
    """The greatest under each window of the size `kernel`."""
    return _apply("max_pool", {"x": x}, device, kernel=_listed(kernel), **_moving(sliding))[0]


def max_pool_gradient(
    x: Any, gradient: Any, kernel: int | Sequence[int], sliding: Sliding = _PLAIN, *, device: str = "auto"
) -> Any:
    """With respect to `x`, from that with respect to the result."""
    return _apply(
        "max_pool_gradient", {"x": x, "gradient": gradient}, device, kernel=_listed(kernel), **_moving(sliding)
    )[0]


def average_pool(x: Any, kernel: int | Sequence[int], sliding: Sliding = _PLAIN, *, device: str = "auto") -> Any:
    """The mean under each window of the size `kernel`."""
    return _apply("average_pool", {"x": x}, device, kernel=_listed(kernel), **_moving(sliding))[0]


def average_pool_gradient(
    x: Any, gradient: Any, kernel: int | Sequence[int], sliding: Sliding = _PLAIN, *, device: str = "auto"
) -> Any:
    """With respect to `x`, from that with respect to the result."""
    return _apply(
        "average_pool_gradient", {"x": x, "gradient": gradient}, device, kernel=_listed(kernel), **_moving(sliding)
    )[0]


def batch_statistics(x: Any, *, device: str = "auto") -> tuple[Any, ...]:
    """The mean and the variance of each channel."""
    return tuple(_apply("batch_statistics", {"x": x}, device))


def batch_norm(
    x: Any, scale: Any, bias: Any, mean: Any, variance: Any, *, epsilon: float = 1e-5, device: str = "auto"
) -> Any:
    """`(x - mean) / sqrt(variance + epsilon) * scale + bias`, by channel."""
    return _apply(
        "batch_norm",
        {"x": x, "scale": scale, "bias": bias, "mean": mean, "variance": variance},
        device,
        epsilon=epsilon,
    )[0]


def batch_norm_gradient(
    x: Any,
    scale: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    gradient: Any,
    *,
    is_training: bool,
    epsilon: float = 1e-5,
    device: str = "auto",
) -> tuple[Any, ...]:
    """With respect to `x`, `scale` and `bias`. In training, the mean and the variance depend on `x` too."""
    return tuple(
        _apply(
            "batch_norm_gradient",
            {"x": x, "scale": scale, "bias": bias, "mean": mean, "variance": variance, "gradient": gradient},
            device,
            is_training=is_training,
            epsilon=epsilon,
        )
    )


def resize(
    x: Any, size: Sequence[int], filter: Literal["bilinear", "bicubic"] = "bilinear", *, device: str = "auto"
) -> Any:
    """An image of `[height, width, channels]` to `size`, as `float32`."""
    return _apply("resize", {"x": x}, device, size=size, how=filter)[0]


def crop(x: Any, corner: Sequence[int], size: Sequence[int], *, device: str = "auto") -> Any:
    """The part of `size` whose corner is at `[top, left]`."""
    return _apply("crop", {"x": x}, device, corner=corner, size=size)[0]


def normalise(x: Any, mean: Sequence[float], deviation: Sequence[float], *, device: str = "auto") -> Any:
    """`(x - mean) / deviation` by channel, as `float32`."""
    return _apply("normalise", {"x": x}, device, mean=mean, deviation=deviation)[0]


def hwc_to_chw(x: Any, *, device: str = "auto") -> Any:
    """To `[channels, height, width]`, as networks take images."""
    return _apply("hwc_to_chw", {"x": x}, device)[0]


def threshold_encode(gradient: Any, threshold: float, residual: Any, room: int, *, device: str = "auto") -> Any:
    """Adds `gradient` to `residual`, and takes out a step wherever that has reached `threshold`: a list of `room`."""
    return _apply(
        "threshold_encode",
        {"gradient": gradient, "residual": residual},
        device,
        "residual",
        threshold=threshold,
        room=room,
    )[0]


def bitmap_encode(gradient: Any, threshold: float, residual: Any, *, device: str = "auto") -> Any:
    """As `threshold_encode`, in two bits for each element."""
    return _apply(
        "bitmap_encode", {"gradient": gradient, "residual": residual}, device, "residual", threshold=threshold
    )[0]


def threshold_decode(message: Any, threshold: float, target: Any, *, device: str = "auto") -> None:
    """Adds the steps of a message from `threshold_encode` to `target`, in place."""
    _apply("threshold_decode", {"message": message, "target": target}, device, "target", threshold=threshold)


def bitmap_decode(message: Any, threshold: float, target: Any, *, device: str = "auto") -> None:
    """Adds the steps of a message from `bitmap_encode` to `target`, in place."""
    _apply("bitmap_decode", {"message": message, "target": target}, device, "target", threshold=threshold)
