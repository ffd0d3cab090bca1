"""The kernels that are compared, with their data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parents[2]
RANDOM = np.random.default_rng(0)
PARTS = 64
"""How many pieces an ISPC twin's loop is cut into. One that reduces leaves a total for each."""


@dataclass
class Work:
    name: str
    file: Path
    size: int
    arrays: dict[str, Array]
    """By parameter, in the twins' order. The last is the result; one called `return…` is added up."""
    scalars: dict[str, int] = field(default_factory=dict)
    flags: tuple[str, ...] = ()


def some(*shape: int, dtype: str = "f4") -> Array:
    return RANDOM.random(shape).astype(dtype)


def none(*shape: int, dtype: str = "f4") -> Array:
    return np.zeros(shape, dtype)


def product(n: int, dtype: str) -> dict[str, Array]:
    return {"a": some(n, n, dtype=dtype), "b": some(n, n, dtype=dtype), "c": none(n, n, dtype=dtype)}


def molecules(copies: int) -> dict[str, Array]:
    own = {
        name: np.load(ROOT / f"shaders/data/egfr/{name}.npy") for name in ("positions", "bonds", "params", "offsets")
    }
    atoms, sizes = len(own["positions"]), np.tile(np.diff(own["offsets"]), copies)
    many = {name: np.tile(own[name], (copies, 1)) for name in ("positions", "bonds", "params")}
    many["bonds"] = (many["bonds"] + atoms * np.arange(copies).repeat(len(own["bonds"]))[:, None]).astype("u4")
    return many | {"offsets": np.r_[0, sizes.cumsum()].astype("u4"), "energies": none(len(sizes), dtype="f8")}


def sparse(n: int) -> dict[str, Array]:
    """From 8 to 56 entries in a row, near the diagonal."""
    sizes = RANDOM.integers(8, 57, n)
    columns = (np.arange(n).repeat(sizes) + RANDOM.integers(-2000, 2000, sizes.sum())) % n
    structure = {"offsets": np.r_[0, sizes.cumsum()].astype("u4"), "columns": columns.astype("u4")}
    return structure | {"values": some(len(columns)), "x": some(n), "y": none(n)}


def works() -> Iterator[Work]:
    def gallery(name: str) -> Path:
        return ROOT / f"shaders/gallery/{name}.rs"

    own, totals = ROOT / "benches/kernels", none(PARTS, dtype="f8")
    yield Work("saxpy", gallery("saxpy"), n := 1 << 24, {"x": some(n), "y": some(n)})
    yield Work("dot", gallery("dot"), n, {"x": some(n), "y": some(n), "return": totals})
    yield Work("black_scholes", gallery("black_scholes"), n := 1 << 22, {"draws": some(n), "calls": none(n)})
    yield Work("mandelbrot", gallery("mandelbrot"), 1024, {"steps": none(1024, 1024, dtype="u4")}, {"size": 1024})
    yield Work("nbody", gallery("nbody"), n := 8192, {"bodies": some(n, 4), "accelerations": none(n, 3)})
    yield Work("sgemm", gallery("matmul"), 1000, product(1000, "f4"), {"n": 1000})
    yield Work("dgemm", own / "dgemm.rs", 1000, product(1000, "f8"), {"n": 1000})
    yield Work("dft", own / "dft.rs", n := 4096, {"signal": some(n) - 0.5, "spectrum": none(n, 2)})
    yield Work("blur", gallery("blur"), n := 3000, {"image": some(n, n), "blurred": none(n, n)}, {"width": n})
    yield Work("spmv", own / "spmv.rs", n := 200_000, sparse(n))
    yield Work("monte_carlo", gallery("monte_carlo"), n := 1 << 18, {"return.0": totals}, {"throwers": n})
    yield Work("molecules", gallery("bond_stretch"), 36_500, molecules(100))


def integers(low: int, high: int, *shape: int, dtype: str) -> Array:
    return RANDOM.integers(low, high, shape).astype(dtype)


def everyday() -> Iterator[Work]:
    def work(name: str, size: int, arrays: dict[str, Array], /, **scalars: int) -> Work:
        return Work(name, ROOT / "benches/kernels/everyday.rs", size, arrays, scalars, (f"--entry={name}",))

    yield work("softmax", n := 4096, {"x": 8 * some(n, 1024), "out": none(n, 1024)}, columns=1024)
    yield work("layer_norm", n := 8192, {"x": some(n, 768), "gains": some(768), "out": none(n, 768)})
    yield work("matvec", n := 3000, {"a": some(n, n, dtype="f8"), "x": some(n, dtype="f8"), "y": none(n, dtype="f8")})
    yield work("fir", n := 1 << 21, {"signal": some(n), "taps": some(64), "out": none(n)})
    yield work("sobel", n := 2048, {"image": some(n, n), "out": none(n, n)}, size=n)
    yield work("heat", n := 256, {"old": some(n, n, n), "new": none(n, n, n)}, n=n)
    yield work("life", n := 4000, {"cells": integers(0, 2, n, n, dtype="u1"), "next": none(n, n, dtype="u1")}, size=n)
    yield work("transpose", n := 4096, {"a": some(n, n), "out": none(n, n)}, n=n)
    yield work("grey", n := 1 << 23, {"pixels": integers(0, 256, n, 3, dtype="u1"), "out": none(n, dtype="u1")})
    yield work("interleave", n := 1 << 22, {"planes": some(3, n), "out": none(n, 3)}, channels=3)
    layers = {name: integers(0, 256, 1 << 22, dtype="u1") for name in ("a", "b", "out")}
    yield work("brighten", 1 << 22, layers)
    factors = {"weights": integers(-128, 128, 4096, 4096, dtype="i1"), "x": integers(-128, 128, 4096, dtype="i1")}
    yield work("quantised", n := 4096, factors | {"y": none(n, dtype="i4")})
    yield work("nearest", n := 1 << 18, {"points": some(n, 8), "centres": some(64, 8), "labels": none(n, dtype="u4")})
    yield work("distances", n := 1500, {"points": some(n, 64), "out": none(n, n)}, n=n)
    n = 100_000
    lists = ((np.arange(n)[:, None] + RANDOM.integers(-500, 500, (n, 48))) % n).astype("u4")
    yield work("neighbours", n, {"positions": some(n, 3), "lists": lists, "energies": none(n)})
    ordered = np.sort(some(100_000))
    yield work("search", n := 1 << 19, {"sorted": ordered, "wanted": some(n), "places": none(n, dtype="u4")})
    yield work("collatz", n := 1 << 18, {"steps": none(n, dtype="u4")})
    yield work("histogram", n := 1 << 23, {"x": some(n), "counts": none(256, dtype="u4")})
    labels = integers(0, 64, n := 1 << 21, dtype="u4")
    yield work("group_sums", n, {"points": some(n, 4), "labels": labels, "sums": none(64, 4)})
    yield work("logistic", n := 1 << 19, {"rates": 2 + 1.4 * some(n), "out": none(n)}, rounds=200)
    terms = some(100, dtype="f8")
    yield work("horner", n := 1 << 19, {"coefficients": terms, "x": some(n, dtype="f8"), "out": none(n, dtype="f8")})
