"""Times calls from Python on `cpu` beside their peers: `python python_calls.py MODELS [ROW]...`.

Each result is checked first. A figure is the median of interleaved rounds, and counts the call's own work on its results.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from scipy import sparse

import squall
from squall import ops

ROUNDS = 7
ROUND_SECONDS = 0.05
# OpenBLAS and ONNX Runtime keep their threads spinning after a call, which would slow whoever runs next.
REST_SECONDS = 0.15
RANDOM = np.random.default_rng(0)


@dataclass
class Row:
    name: str
    own: Callable[[], Any]
    peer: Callable[[], Any]
    written: tuple[Any, Any] | None = None
    """Where the two leave their results, unless they return them."""


def some(*shape: int, dtype: str = "f4") -> Any:
    return RANDOM.random(shape).astype(dtype)


def operator(name: str, peer: Callable[[], Any], own: Callable[..., Any], *arguments: Any) -> Row:
    return Row(name, partial(own, *arguments, device="cpu"), peer)


def elementwise() -> Iterator[Row]:
    for side in (256, 2048):
        a, b, row = some(side, side), some(side, side), some(side)
        yield operator(f"add, {side}²", partial(np.add, a, b), ops.binary, "add", a, b)
        yield operator(f"multiply by a row, {side}²", partial(np.multiply, a, row), ops.binary, "mul", a, row)
        yield operator(f"exp, {side}²", partial(np.exp, a), ops.unary, "exp", a)


def reductions() -> Iterator[Row]:
    for shape in [(2048, 2048), (1_000_000, 3), (64, 128, 256)]:
        x = some(*shape)
        for axis in range(len(shape)):
            yield operator(f"sum of {shape} over {axis}", partial(np.sum, x, axis), ops.reduce, "sum", x, axis)
    x = some(2048, 2048, dtype="f8")
    yield operator("sum of all, f64", partial(np.sum, x), ops.reduce, "sum", x)
    for axis in range(2):
        yield operator(f"max over {axis}, f64", partial(np.max, x, axis), ops.reduce, "max", x, axis)
        yield operator(f"argmax over {axis}, f64", partial(np.argmax, x, axis), ops.argmax, x, axis)


def transposes() -> Iterator[Row]:
    for shape, order in [((1000, 1500), (1, 0)), ((1080, 1920, 3), (2, 0, 1)), ((8, 128, 12, 64), (0, 2, 1, 3))]:
        x = some(*shape)
        yield operator(f"permute {shape} by {order}", x.transpose(order).copy, ops.permute, x, order)


def products() -> Iterator[Row]:
    for left, right in [
        ((2048, 2048), (2048, 1)),
        ((1, 2048), (2048, 2048)),
        ((100_000, 16), (16, 16)),
        ((8, 100_000), (100_000, 8)),
        ((4096, 512), (512, 8)),
        ((64, 128, 64), (64, 64, 128)),
        ((20_000, 4, 4), (20_000, 4, 4)),
    ]:
        a, b = some(*left), some(*right)
        yield operator(f"{left} @ {right}", partial(np.matmul, a, b), ops.matmul, a, b)


def sparse_products() -> Iterator[Row]:
    s = sparse.random_array((50_000, 50_000), density=4e-4, format="csr", rng=RANDOM)
    own = ops.Csr(s.shape, s.indptr.view("u4"), s.indices.view("u4"), s.data)
    vector, matrix, rows = (some(*shape, dtype="f8") for shape in [(50_000,), (50_000, 16), (16, 50_000)])
    yield operator("sparse @ vector", lambda: s @ vector, ops.sparse_times_dense, own, vector)
    yield operator("sparse @ 16 columns", lambda: s @ matrix, ops.sparse_times_dense, own, matrix)
    yield operator("16 rows @ sparse", lambda: rows @ s, ops.dense_times_sparse, rows, own)


def small_call() -> Row:
    source = "#[kernel] pub fn double(x: &[f32], out: &mut [f32]) { #[parallel] for i in 0..x.len() { out[i] = 2.0 * x[i]; } }"
    kernel = squall.compile(source).double

    @numba.njit
    def double(x: Any, out: Any) -> None:
        for i in range(len(x)):
            out[i] = 2 * x[i]

    x, own, peer = some(100), some(100), some(100)
    return Row("a kernel on 100 elements", partial(kernel, x, own, device="cpu"), partial(double, x, peer), (own, peer))


def network(name: str, path: str | Path, **inputs: Any) -> Row:
    model, session = squall.load_onnx(path), onnxruntime.InferenceSession(path)
    return Row(name, lambda: next(iter(model(**inputs, device="cpu").values())), lambda: session.run(None, inputs)[0])


def whole_calls(models: Path) -> Iterator[Row]:
    yield small_call()
    tokens = RANDOM.integers(1000, 30000, (1, 128))
    sentence = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
    yield network("MiniLM, 128 tokens", hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), **sentence)
    yield network("ResNet-18", models / "resnet18.onnx", input=some(1, 3, 224, 224))


def seconds(call: Callable[[], Any]) -> float:
    time.sleep(REST_SECONDS)
    call()
    count, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < ROUND_SECONDS:
        # In batches that grow, so that reading the clock is no part of a short call's time.
        for _ in range(batch := count // 4 + 1):
            call()
        count += batch
    return spent / count


def race(row: Row) -> float:
    """The peer's time over Squall's."""
    returned = row.own(), row.peer()
    found, expected = row.written or returned
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3, err_msg=row.name)
    rounds = [[seconds(row.own), seconds(row.peer)] for _ in range(ROUNDS)]
    own, peer = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"| {row.name} | {own * 1e6:,.2f} | {peer * 1e6:,.2f} | {peer / own:.2f} |", flush=True)
    return float(peer / own)


def main(models: Path, names: list[str]) -> None:
    def races(rows: Iterator[Row]) -> list[float]:
        return [race(row) for row in rows if not names or any(name in row.name for name in names)]

    print("| Work | Squall, µs | Peer, µs | Peer ÷ Squall |\n|---|---|---|---|")
    families = (elementwise, reductions, transposes, products, sparse_products)
    ratios = [ratio for family in families for ratio in races(family())]
    races(whole_calls(models))
    if ratios:
        print(f"\nOperators: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
