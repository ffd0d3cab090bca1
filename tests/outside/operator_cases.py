"""Inputs of odd shapes for every operator, with what other libraries make of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import DTypeLike, NDArray
from onnx import helper
from PIL import Image
from scipy import sparse, special

Array = NDArray[Any]
RANDOM = np.random.default_rng(0)


@dataclass
class Case:
    operator: str
    inputs: list[Array]
    expected: list[Array] | str
    """The results, or a part of the error."""
    options: dict[str, Any]
    slack: float = 1


def case(operator: str, inputs: list[Any], expected: Any, slack: float = 1, **options: Any) -> Case:
    if not isinstance(expected, str):
        expected = [np.asarray(own) for own in (expected if isinstance(expected, list) else [expected])]
    return Case(operator, [np.asarray(own) for own in inputs], expected, options, slack)


def some(*shape: int, dtype: DTypeLike = "f4") -> Array:
    if np.dtype(dtype).kind == "f":
        return np.asarray(RANDOM.standard_normal(shape)).astype(dtype)
    return np.asarray(RANDOM.integers(-9 if np.dtype(dtype).kind == "i" else 0, 10, shape)).astype(dtype)


def elementwise() -> Iterator[Case]:
    binary = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Min": np.minimum, "Max": np.maximum}
    for (how, numpy), dtype in zip(binary.items(), ["f2", "i1", "u8", "f8", "i2"], strict=True):
        for a, b in [(some(3, 1, 5), some(7, 1)), (some(67, dtype=dtype), some(dtype=dtype))]:
            yield case("binary", [a, b], numpy(a, b), how=how)
    a, b = np.array([1, np.nan, 3, -np.inf], "f4"), np.array([np.nan, 2, 3, 0], "f4")
    yield case("binary", [a, b], np.minimum(a, b), how="Min")
    yield case("binary", [a, b], np.maximum(a, b), how="Max")
    yield case("binary", [some(0, 3), some(3)], some(0, 3), how="Add")
    yield case("binary", [[-7, 7], [2, -2]], [np.array([-3, -3])], how="Div")
    yield case("binary", [[1], [0]], "divide 1 by zero", how="Div")
    yield case("binary", [some(2, 3), some(4)], "`a` [2, 3], `b` [4]", how="Add")
    yield case("binary", [some(2), some(2, dtype="f8")], "`b` is f64, and `a` is f32", how="Add")
    tests = {"Equal": np.equal, "NotEqual": np.not_equal, "Less": np.less, "LessOrEqual": np.less_equal}
    for how, numpy in {**tests, "Greater": np.greater, "GreaterOrEqual": np.greater_equal}.items():
        yield case("compare", [a[:, None], b], numpy(a[:, None], b), how=how)
    x, vector = some(3, 5, 7), some(5)
    yield case("binary", [x, x[0]], x / x[0], how="Div")
    yield case("bias", [x, vector], x + vector[:, None], how="Add", axis=1)
    yield case("bias", [x, vector], x * vector[:, None], how="Mul", axis=-2)
    yield case("bias", [x, vector], "`bias` has the shape [5], where [7]", how="Add", axis=2)
    yield case("select", [x[0] > 0, x.astype("f2"), np.float16(2)], np.where(x[0] > 0, x.astype("f2"), 2))
    yield case("axpy", [x, x**2], x**2 - 1.5 * x, alpha=-1.5)
    yield case("axpby", [x, x[0, 0]], 2 * x - 0.5 * x[0, 0], alpha=2, beta=-0.5)
    yield case("expand", [vector[:, None]], np.broadcast_to(vector[:, None], (2, 5, 3)), shape=[2, 5, 3])
    yield case("power", [abs(x), x[0]], abs(x) ** x[0])
    yield case("power", [[3, -2, -1, 5], np.array([39, 3, -3, -1], "i4")], [np.array([3**39, -8, -1, 0])])
    unary: dict[str, Callable[[Array], Array]] = {"Neg": np.negative, "Abs": np.abs, "Relu": lambda x: x.clip(0)}
    for how, function in unary.items():
        yield case("unary", [whole := some(33, dtype="i1")], function(whole), how=how)
    unary |= {"Sqrt": np.sqrt, "Exp": np.exp, "Log": np.log, "Sin": np.sin, "Cos": np.cos, "Tanh": np.tanh}
    unary |= {"Erf": special.erf, "Sigmoid": special.expit, "Floor": np.floor, "Ceil": np.ceil, "Round": np.rint}
    for how, function in unary.items():
        yield case("unary", [own := abs(x) if how in ("Sqrt", "Log") else 3 * x], function(own), how=how)
    yield case("unary", [np.array([-200, 200], "f4")], np.array([0, 1], "f4"), how="Sigmoid")
    yield case("unary", [[1]], "`x` is i64, where floats", how="Exp")
    for given, how, dtype in [(9 * x, "I8", "i1"), (x, "F16", "f2"), (x > 0, "F16", "f2"), (x.round(), "Bool", "?")]:
        yield case("cast", [given], given.astype(dtype), how=how)
    for how, dtype in [("U64", "u8"), ("U16", "u2"), ("F64", "f8")]:
        yield case("cast", [whole := np.array([2**62 + 1, -1])], whole.astype(dtype), how=how)


def reductions() -> Iterator[Case]:
    x, ties = some(3, 131, 5, 2), some(5, 70, 3, dtype="i4")
    numpys: dict[str, Any] = {"Sum": np.sum, "Mean": np.mean, "Min": np.min, "Max": np.max}
    for (how, numpy), axes in zip(
        [*numpys.items()] * 2, [None, (1,), (0, 2), (-1, 1), (0, 1), (), (3,), None], strict=True
    ):
        keeps = how == "Min"
        yield case("reduce", [x], numpy(x, axes, keepdims=keeps), how=how, axes=axes, keeps=keeps)
    yield case("reduce", [x], x.prod(2), how="Product", axes=[2])
    yield case("reduce", [ties], ties.sum(1, "i4"), how="Sum", axes=[1])
    yield case("reduce", [ties.astype("f2")], ties.mean((1, 2)).astype("f2"), how="Mean", axes=[1, 2])
    huge = np.array([[2**62] * 3, [2**63 - 1, 2**63 - 1, -3], [-9, 1, 1], [9, -1, -1]])
    yield case("reduce", [huge], np.array([2**62, (2**64 - 5) // 3, -2, 2]), how="Mean", axes=[1])
    yield case("reduce", [np.array([2**64 - 1, 2**64 - 3], "u8")], np.array(2**64 - 2, "u8"), how="Mean")
    yield case("reduce", [some(2, 0)], np.zeros(2, "f4"), how="Sum", axes=[1])
    yield case("reduce", [tenths := np.full(300_007, 0.1, "f4")], tenths.sum(dtype="f8").astype("f4"), 0.1, how="Sum")
    yield case("reduce", [x], "with no axis 4", how="Sum", axes=[4])
    yield case("reduce", [x], "names axis -3 twice", how="Sum", axes=[1, -3])
    yield case("variance", [x + 1000], (x + 1000).var((0, 1), "f8", ddof=1).astype("f4"), axes=[0, 1], correction=1)
    yield case("variance", [x.astype("f8")], x.var(dtype="f8"))
    yield case("softmax", [50 * x], special.softmax(50 * x, 1), axes=[1])
    yield case("softmax", [x], special.softmax(x, (0, 3)), axes=[0, 3])
    yield case("log_sum_exp", [own := (200 * x).round(-2)], special.logsumexp(own, 1), axes=[1])
    yield case("argmax", [ties], ties.argmax(1), axes=[1])
    yield case("argmin", [ties], ties.argmin())
    yield case("argmin", [ties], ties.transpose(1, 0, 2).reshape(70, -1).argmin(1), axes=[0, 2])
    yield case("argmax", [np.array([1, np.nan, 9, np.nan], "f4")], 1)
    yield case("argmax", [some(2, 0)], "not empty", axes=[1])
    yield case("cumulative_sum", [x], x.cumsum(1), axis=1)
    yield case("cumulative_sum", [ties], ties.cumsum(dtype="i4"))
    yield case("cumulative_sum", [some(2, 0)], some(2, 0), axis=0)
    yield case("histogram", [x], np.histogram(x, 7, (-1, 2))[0].astype("u4"), bins=7, low=-1, high=2)
    yield case("histogram", [ties], np.histogram(ties, 5, (-5, 5))[0].astype("u4"), bins=5, low=-5, high=5)


def dense() -> Iterator[Case]:
    for transposes_a, transposes_b in product([False, True], repeat=2):
        a, b = some(2, 1, 13, 19), some(3, 19, 67)
        given = [a.mT if transposes_a else a, b.mT if transposes_b else b]
        yield case("matmul", given, a @ b, transposes_a=transposes_a, transposes_b=transposes_b)
    for left, right, dtype in [
        ((71, 5), (5,), "f8"),
        ((5,), (2, 5, 3), "i4"),
        ((9,), (9,), "f2"),
        ((9, 0), (0, 9), "f4"),
    ]:
        yield case("matmul", [a := some(*left, dtype=dtype), b := some(*right, dtype=dtype)], a @ b)
    yield case("matmul", [some(2, 3), some(4, 5)], "`a` [2, 3] has 3 columns, and `b` [4, 5] has 4 rows")
    yield case("gram", [a := some(37, 11)], a.T @ a)
    yield case("transpose", [a], a.T)
    yield case("permute", [b := some(2, 3, 5, 7, dtype="u1")], b.transpose(2, 0, 3, 1), order=[2, 0, -1, 1])
    yield case("permute", [a], "`order`", order=[0, 0])
    yield case("concatenate", [a, a[:3]], np.vstack([a, a[:3]]), axis=0)
    yield case("concatenate", [a, a[:, :0], a[:, :3]], np.hstack([a, a[:, :3]]), axis=1)
    yield case("concatenate", [a, a.T], "part 1 is f32[11, 37]", axis=1)
    yield case("least_squares", [a, b := some(37)], np.linalg.lstsq(a, b)[0])
    a, b = np.vander(np.linspace(0, 100, 71), 5), some(71, 2, dtype="f8")
    yield case("least_squares", [a, b], np.linalg.lstsq(a, b)[0], 1e3)
    yield case("least_squares", [np.hstack([a, 3 * a[:, :1] + a[:, 1:2]]), b], "column 5 of `a` depends")


def parts(matrix: Any, room: int) -> list[Array]:
    matrix = matrix.tocsr().sorted_indices()
    spare = (0, room - matrix.nnz)
    return [matrix.indptr.astype("u4"), np.pad(matrix.indices, spare).astype("u4"), np.pad(matrix.data, spare)]


def untidy(rows: int, columns: int, entries: int) -> tuple[list[Array], Any]:
    """With columns out of order and repeated, and the same matrix tidied."""
    offsets = np.r_[0, np.sort(RANDOM.integers(0, entries + 1, max(rows - 1, 0))), entries][: rows + 1]
    given = [offsets, RANDOM.integers(0, max(columns, 1), entries, "i4"), 1 + abs(some(entries))]
    tidy = sparse.csr_array((given[2], given[1], given[0]), (rows, columns), copy=True)
    tidy.sum_duplicates()
    return given, tidy


def sparse_matrices() -> Iterator[Case]:
    for rows, columns, entries in [(13, 9, 70), (3, 4, 0), (0, 4, 0)]:
        (given, s), (alike, t), (across, u) = (
            untidy(*own) for own in [(rows, columns, entries)] * 2 + [(columns, 5, 9)]
        )
        shape = [rows, columns]
        yield case("to_dense", given, s.toarray(), shape=shape)
        yield case("to_sparse", [s.toarray()], parts(s, entries), room=entries)
        yield case("sparse_transpose", given, parts(s.T, entries), shape=shape)
        yield case("sparse_add", given + alike, parts(s + t, 2 * entries), shape=shape, other=shape)
        yield case("sparse_times_sparse", given + across, parts(s @ u, 65), shape=shape, other=[columns, 5], room=65)
        for x in (some(columns), some(columns, 3)):
            yield case("sparse_times_dense", [*given, x], s @ x, shape=shape)
        yield case("dense_times_sparse", [*given, x := some(5, rows)], x @ s, shape=shape)
    yield case("to_sparse", [np.ones((2, 3), "f4")], "has 6 entries, and room for 5", room=5)
    for offsets, indices, message in [
        ([0, 2, 1], [0, 1], "never fall"),
        ([1, 1, 2], [0, 1], "must start at 0"),
        ([0, 1, 4_000_000_000], [0, 1], "past the 2 entries"),
        ([0, 1, 2], [0, 3], "holds 3, and there are 3 columns"),
        ([0, 1, 2], [0, 2**32], "holds 4294967296"),
        ([0, 2], [0, 1], "`offsets` has the shape [2], where [3]"),
    ]:
        yield case("sparse_times_dense", [offsets, indices, some(2), some(3)], message, shape=[2, 3])


def runtime(operator: str, inputs: list[Array], **attributes: Any) -> Array:
    names = [f"x{position}" for position in range(len(inputs))]
    ports = [helper.make_tensor_value_info(name, 1, None) for name in [*names, "y"]]
    graph = helper.make_graph([helper.make_node(operator, names, ["y"], **attributes)], "one", ports[:-1], ports[-1:])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return np.asarray(session.run(None, dict(zip(names, inputs, strict=True)))[0])


def slopes(function: Callable[[Array], Array], x: Array, gradient: Array, step: float) -> Array:
    """By central differences."""
    found = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        nudge = np.zeros_like(x)
        nudge[index] = step
        found[index] = np.sum((function(x + nudge) - function(x - nudge)) * gradient, dtype="f8") / (2 * step)
    return found


def window(size: list[int], kernel: list[int], groups: int, outputs: int, **own: Any) -> Iterator[Case]:
    theirs = {"strides": own["stride"], "dilations": own["dilation"], "pads": own["before"] + own["after"]}
    x, weights, bias = some(2, 2 * groups, *size), some(outputs, 2, *kernel), some(outputs)

    def convolve(*inputs: Array) -> Array:
        return runtime("Conv", list(inputs), group=groups, **theirs)

    given = [x, weights, some(*convolve(x, weights).shape)]
    yield case("convolve", [x, weights], convolve(x, weights), groups=groups, **own)
    yield case("convolve", [x, weights, bias], convolve(x, weights, bias).clip(0), groups=groups, relu=True, **own)
    yield case(
        "convolve_data_gradient", given, slopes(lambda x: convolve(x, weights), x, given[2], 1), groups=groups, **own
    )
    yield case(
        "convolve_filter_gradient", given, slopes(lambda w: convolve(x, w), weights, given[2], 1), groups=groups, **own
    )
    x = RANDOM.permutation(2 * np.prod(size)).reshape(1, 2, *size).astype("f4")
    for name, operator, rounds_up, counts in [
        ("max", "Max", 1, 0),
        ("average", "Average", 0, 0),
        ("average", "Average", 1, 1),
    ]:
        attributes = {**theirs, "kernel_shape": kernel, "ceil_mode": rounds_up} | (
            {"count_include_pad": 1} if counts else {}
        )
        options = {**own, "kernel": kernel, "rounds_up": bool(rounds_up), "counts_padding": bool(counts)}

        def pool(x: Array, operator: str = operator, attributes: dict[str, Any] = attributes) -> Array:
            return runtime(f"{operator}Pool", [x], **attributes)

        yield case(f"{name}_pool", [x], pool(x), **options)
        yield case(
            f"{name}_pool_gradient",
            [x, gradient := some(*pool(x).shape)],
            slopes(pool, x, gradient, 0.25),
            20,
            **options,
        )


def networks() -> Iterator[Case]:
    yield from window([7, 9], [3, 2], 2, 10, stride=[2, 1], dilation=[1, 2], before=[1, 0], after=[2, 1])
    yield from window([11], [2], 3, 3, stride=[3], dilation=[1], before=[1], after=[0])
    yield from window(
        [3, 4, 5], [2, 1, 3], 1, 2, stride=[1, 2, 2], dilation=[1, 1, 1], before=[0, 0, 1], after=[1, 0, 1]
    )
    plain = {"stride": [1], "dilation": [1], "before": [0], "after": [0], "groups": 1}
    yield case("convolve", [some(1, 3, 5, 5), some(2, 4, 3, 3)], "`filter` has the shape [2, 4, 3, 3]", 1, **plain)
    yield case("max_pool", [some(1, 1, 2, 2)], "`kernel` [3, 3]", 1, kernel=[3], **plain)
    x, gradient = some(3, 2, 5, dtype="f8"), some(3, 2, 5, dtype="f8")
    yield case("binary", [x, gradient], slopes(lambda x: x.clip(0), x, gradient, 1e-6), 1e4, how="ReluGradient")
    scale, bias, mean, variance = 1 + abs(some(4, 2, dtype="f8"))
    for is_training in (False, True):

        def normalised(x: Array = x, scale: Array = scale, bias: Array = bias, own: bool = is_training) -> Array:
            centre, spread = (x.mean((0, 2)), x.var((0, 2))) if own else (mean, variance)
            return np.asarray(((x.mT - centre) / np.sqrt(spread + 1e-3) * scale + bias).mT)

        nudged: list[Callable[[Array], Array]] = [
            normalised,
            lambda own: normalised(scale=own),
            lambda own: normalised(bias=own),
        ]
        expected = [
            slopes(function, own, gradient, 1e-5) for function, own in zip(nudged, [x, scale, bias], strict=True)
        ]
        given = [x, scale, bias, *([x.mean((0, 2)), x.var((0, 2))] if is_training else [mean, variance])]
        yield case("batch_norm", given, normalised(), 10, epsilon=1e-3)
        yield case("batch_norm_gradient", [*given, gradient], expected, 1e4, epsilon=1e-3, is_training=is_training)
    yield case("batch_statistics", [x], [x.mean((0, 2)), x.var((0, 2))])


def images() -> Iterator[Case]:
    x = RANDOM.integers(0, 256, (23, 37, 3), "u1")
    for how, size in product(["Bilinear", "Bicubic"], [[7, 50], [31, 11]]):
        planes = [
            Image.fromarray(plane.astype("f4")).resize((size[1], size[0]), Image.Resampling[how.upper()])
            for plane in x.transpose(2, 0, 1)
        ]
        yield case("resize", [x], np.dstack([np.asarray(plane) for plane in planes]), how=how, size=size)
    yield case("crop", [x], x[3:8, 30:37], corner=[3, 30], size=[5, 7])
    yield case("crop", [x], "reach past", corner=[3, 31], size=[5, 7])
    yield case("normalise", [x], ((x - [1, 2, 3]) / [4, 5, 6]).astype("f4"), mean=[1, 2, 3], deviation=[4, 5, 6])
    yield case("hwc_to_chw", [x], x.transpose(2, 0, 1))


def compression() -> Iterator[Case]:
    gradient, residual, target = some(3, 211)
    signs = np.sign(gradient + residual) * (abs(gradient + residual) >= 1.5)
    for room in (100, 9):
        sent = np.flatnonzero(signs)[:room]
        steps = signs * np.isin(np.arange(211), sent) * np.float32(1.5)
        message = np.pad((sent + 1) * signs[sent], (0, room - len(sent))).astype("i4")
        yield case(
            "threshold_encode", [gradient, residual], [message, gradient + residual - steps], threshold=1.5, room=room
        )
        yield case("threshold_decode", [message, target], target + steps, threshold=1.5)
    words = (np.pad(signs % 3, (0, 13)).reshape(-1, 16).astype("u4") << 2 * np.arange(16)).sum(1).astype("u4")
    yield case("bitmap_encode", [gradient, residual], [words, gradient + residual - 1.5 * signs], threshold=1.5)
    yield case("bitmap_decode", [words, target], target + 1.5 * signs, threshold=1.5)
    yield case("threshold_decode", [np.array([212], "i4"), target], "names element 211", threshold=1)


def edges() -> Iterator[Case]:
    """Values on a boundary, infinities, NaN, the ends of the integer types, and sums that those cannot hold."""
    for dtype, low, high, bins in [("f8", -1, 1, 20), ("f4", 0.1, 0.7, 33), ("f4", -3, 1000, 70), ("f8", 0.3, 9.1, 7)]:
        on = np.linspace(low, high, bins + 1).astype(dtype)
        x = np.r_[on, np.nextafter(on, -np.inf), on[::2], np.array([np.nan, np.inf], dtype)]
        yield case("histogram", [x], np.histogram(x, bins, (low, high))[0].astype("u4"), bins=bins, low=low, high=high)
    yield case("histogram", [some(3)], "too few numbers", bins=100, low=1e6, high=1e6 + 1)

    near = 1 + 2.0**-11 + np.array([2.0**-30, 2.0**-52, 0, -(2.0**-30)])
    for x in (np.r_[near, -near, 65519.999, 2.0**-25 + 2.0**-70, np.inf, np.nan], np.array([2049, 2051, -2049, 0])):
        yield case("cast", [x], x.astype("f2"), 0, how="F16")
    for x in (RANDOM.integers(200, 256, (2, 700), "u1"), RANDOM.integers(-128, -100, (2, 700), "i1")):
        yield case("reduce", [x], x.mean(1).astype(x.dtype), how="Mean", axes=[1])
    for dtype in ("f4", "f8"):
        first = some(50, dtype=dtype)
        second = first + 1e-3 * some(50, dtype=dtype)
        a = np.stack([first, second, 1000 * first - 1000 * second], 1)
        yield case("least_squares", [a, some(50, dtype=dtype)], "column 2 of `a` depends")

    odd = np.array([0, -0.0, 1, -1, 0.5, -2.5, np.inf, -np.inf, np.nan])
    pairs = np.array(list(product(odd, odd)))
    unary: dict[str, Callable[[Array], Array]] = {"Sqrt": np.sqrt, "Log": np.log, "Exp": np.exp, "Sin": np.sin}
    unary |= {"Tanh": np.tanh, "Sigmoid": special.expit, "Round": np.rint, "Relu": lambda x: np.maximum(x, 0)}
    reducing: dict[str, Any] = {"Sum": np.sum, "Product": np.prod, "Mean": np.mean, "Min": np.min, "Max": np.max}
    with np.errstate(all="ignore"):
        for how, function in unary.items():
            yield case("unary", [odd], function(odd), how=how)
        for how, numpy in reducing.items():
            yield case("reduce", [pairs], numpy(pairs, 1), how=how, axes=[1])
        yield case("binary", [odd[:, None], odd], odd[:, None] / odd, how="Div")
        yield case("power", [odd[:, None], odd], odd[:, None] ** odd)
        yield case("argmin", [pairs], pairs.argmin(1), axes=[1])
        yield case("argmax", [pairs], pairs.argmax(1), axes=[1])
        yield case("variance", [pairs], pairs.var(1), axes=[1])
        yield case("softmax", [pairs], special.softmax(pairs, 1), axes=[1])
        yield case("log_sum_exp", [pairs], special.logsumexp(pairs, 1), axes=[1])
        yield case("cumulative_sum", [pairs], pairs.cumsum(1), axis=1)
        yield case("matmul", [pairs, pairs.T], (pairs[:, None] * pairs).sum(2))
        yield case("cast", [odd], odd.astype("?"), how="Bool")
        yield case("to_sparse", [pairs], parts(sparse.csr_array(pairs), 130), room=130)
    ends = np.array([-128, 127, -1, 0], "i1")
    yield case("unary", [ends], abs(ends), how="Abs")
    yield case("argmin", [ends[[1, 0, 0]]], 1)
    yield case("power", [ends[:, None], np.arange(3, dtype="i1")], ends[:, None] ** np.arange(3, dtype="i1"))


def sorting() -> Iterator[Case]:
    for shape, axis, dtype in [((1,), 0, "f4"), ((3001,), 0, "f4"), ((5, 37), -1, "i1"), ((19, 2, 3), 0, "f8")]:
        # Few values, so that the order of equal ones shows.
        x = some(*shape, dtype="i1").astype(dtype)
        rising, falling = (np.argsort(keys, axis, kind="stable") for keys in (x, -x))
        yield case("sort", [x], np.sort(x, axis), axis=axis, descending=False)
        yield case("argsort", [x], rising, axis=axis, descending=False)
        first = falling.take(range(k := min(5, shape[axis])), axis)
        yield case("top_k", [x], [np.take_along_axis(x, first, axis), first], k=k, axis=axis, descending=True)
    odd = np.array([np.nan, 0.0, -0.0, np.inf, -np.nan, -np.inf, 0.0, 1], "f4")
    yield case("argsort", [odd], np.argsort(odd, kind="stable"), axis=0, descending=False)
    far = np.array([2**63 - 1, -(2**63), 2**53 + 1, 2**53, -1])
    yield case("sort", [far], np.sort(far)[::-1], axis=0, descending=True)
    keys, values = some(70, dtype="u2"), some(70, 3)
    order = np.argsort(keys, kind="stable")
    yield case("sort_by_key", [keys, values], [keys[order], values[order]], axis=0, descending=False)
    yield case("sort", [some(3, 0)], some(3, 0), axis=1, descending=False)
    yield case("top_k", [some(3)], "`k`", k=4, axis=0, descending=True)


def fourier() -> Iterator[Case]:
    for shape, axis, dtype in [((1,), 0, "f4"), ((3, 256), 1, "f4"), ((100, 3), 0, "f4"), ((2, 17), -1, "f8")]:
        x = some(*shape, 2, dtype=dtype)
        for operator, numpy in [("fft", np.fft.fft), ("inverse_fft", np.fft.ifft)]:
            spectrum = numpy(x.astype("f8") @ [1, 1j], axis=axis)
            yield case(operator, [x], np.stack([spectrum.real, spectrum.imag], -1).astype(dtype), 4, axis=axis)


def all_cases() -> list[Case]:
    families = (elementwise, reductions, dense, sparse_matrices, networks, images, compression, edges, sorting, fourier)
    return [own for family in families for own in family()]
