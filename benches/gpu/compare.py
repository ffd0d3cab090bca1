"""Times the gallery on `cuda` beside its twins in CUDA C and beside cuBLAS, having checked that the results agree.

`run.sh` runs it from the bundle's folder. Names as arguments pick kernels.
"""

import ctypes
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
STREAMED = 1 << 26


@dataclass
class Case:
    name: str
    size: int
    arrays: dict[str, Array]
    """By parameter, in the twin's order. The last is the result, and may be `return`."""
    scalars: dict[str, int] = field(default_factory=dict)
    bytes_moved: int = 0
    source: list[str] = field(default_factory=list)
    """The file and the entry, unless it is the gallery's, which has a twin in CUDA C."""


def molecules(copies: int) -> dict[str, Array]:
    positions, bonds, params, offsets = (
        np.load(f"data/egfr/{name}.npy") for name in ["positions", "bonds", "params", "offsets"]
    )
    copy = np.arange(copies)
    return {
        "positions": np.tile(positions, (copies, 1)),
        "bonds": (bonds + copy[:, None, None] * len(positions)).reshape(-1, 2).astype(np.uint32),
        "params": np.tile(params, (copies, 1)),
        "offsets": np.append(offsets[:-1] + copy[:, None] * len(bonds), copies * len(bonds)).astype(np.uint32),
        "energies": np.zeros(copies * (len(offsets) - 1)),
    }


def cases() -> Iterator[Case]:
    def uniform(*shape: int) -> Array:
        return random.random(shape, np.float32)

    def zeros(*shape: int) -> Array:
        return np.zeros(shape, np.float32)

    random, n = np.random.default_rng(0), STREAMED
    yield Case("saxpy", n, {"x": uniform(n), "y": uniform(n)}, bytes_moved=12 * n)
    yield Case("dot", n, {"x": uniform(n), "y": uniform(n), "return": zeros(1)}, bytes_moved=8 * n)
    yield Case("black_scholes", n // 4, {"draws": uniform(n // 4), "calls": zeros(n // 4)})
    yield Case("blur", 4096, {"image": uniform(4096, 4096), "blurred": zeros(4096, 4096)}, {"width": 4096})
    yield Case("mandelbrot", 4096, {"steps": np.zeros((4096, 4096), np.uint32)}, {"size": 4096})
    for name in ["matmul", "matmul_tiled"]:
        yield Case(
            name, 2048, {"a": uniform(2048, 2048), "b": uniform(2048, 2048), "c": zeros(2048, 2048)}, {"n": 2048}
        )
    halves = {name: uniform(4096, 4096).astype(np.float16) for name in "ab"}
    yield Case("halves", 4096, halves | {"c": zeros(4096, 4096)}, {"n": 4096}, source=["products.rs", "--entry=halves"])
    yield Case("nbody", 1 << 16, {"bodies": uniform(1 << 16, 4), "accelerations": zeros(1 << 16, 3)})
    yield Case("histogram", n // 4, {"samples": uniform(n // 4), "counts": np.zeros(256, np.uint32)})
    yield Case("heat", 1 << 22, {"rod": uniform(1 << 22), "return": zeros(1)})
    yield Case("bond_stretch", 365 * 300, molecules(300))


def twin(name: str, size: int, arrays: list[Array]) -> tuple[float, Array]:
    arrays = [*arrays[:-1], arrays[-1].copy()]
    measure, count = ctypes.CDLL("./twins.so").measure, len(arrays)
    measure.restype = ctypes.c_float
    pointers = (ctypes.c_void_p * count)(*(array.ctypes.data for array in arrays))
    time = float(
        measure(name.encode(), size, count, pointers, (ctypes.c_size_t * count)(*(array.nbytes for array in arrays)))
    )
    if time < 0:
        sys.exit(f"the twin of {name} failed")
    return time, arrays[-1]


def squall(*args: str) -> str:
    return subprocess.run(["./squall", *args, "--json"], check=True, stdout=subprocess.PIPE, text=True).stdout


def ours(case: Case) -> tuple[float, Array]:
    """The median time by the GPU's clock, in milliseconds, and the result."""
    with tempfile.TemporaryDirectory() as folder:
        args = [*(case.source or [f"gallery/{case.name}.rs"]), "--device=cuda"]
        args += [f"--arg={name}={value}" for name, value in case.scalars.items()]
        for name in case.arrays.keys() - {"return"}:
            np.save(Path(folder, name), case.arrays[name])
            args.append(f"--arg={name}={folder}/{name}.npy")
        squall("run", *args, f"--out={list(case.arrays)[-1]}={folder}/result.npy")
        results = {result["device"]: result for result in json.loads(squall("bench", *args))["results"]}
        return results["cuda"]["on_device_ms"]["median"], np.load(Path(folder, "result.npy"))


def check(name: str, expected: Array, found: Array) -> None:
    # Tensor cores round their sums towards zero, so the order of those shows more.
    tolerance = 1e-3 if name.endswith("halves") else 1e-4
    scale = float(np.sqrt(np.mean(np.square(expected, dtype=float))))
    close = np.isclose(found, expected, rtol=tolerance, atol=tolerance * scale)
    # At the set's edge, whether a product is fused changes a count.
    if close.mean() < (0.995 if name == "mandelbrot" else 1):
        sys.exit(f"{name}: {close.size - close.sum()} of {close.size} results differ from the twin's")


def main(names: list[str]) -> None:
    source = np.random.default_rng(1).random(STREAMED * 3 // 2, np.float32)
    bandwidth = 2 * source.nbytes / twin("copy", 0, [source, source])[0] / 1e6
    print(f"A copy on the GPU moves {bandwidth:.0f} GB/s, read and written.\n")
    print("| Kernel | Size | `cuda`, ms | Of the copy | CUDA C, ms | Ratio | cuBLAS, ms | Ratio |")
    print("|---" * 8 + "|")
    ratios: dict[str, float] = {}
    for case in (case for case in cases() if case.name in names or not names):
        time, found = ours(case)
        cells = [f"{time:.3f}", f"{case.bytes_moved / time / 1e6 / bandwidth:.0%}" if case.bytes_moved else ""]
        is_in_blas = case.name.startswith(("saxpy", "dot", "matmul", "halves"))
        for name, exists in [(case.name, not case.source), (f"cublas {case.name}", is_in_blas)]:
            if exists:
                peer, expected = twin(name, case.size, list(case.arrays.values()))
                check(name, expected, found)
                ratios[name] = peer / time
            cells += [f"{peer:.3f}", f"{ratios[name]:.2f}"] if exists else ["", ""]
        print(f"| `{case.name}` | {case.size:,} |", " | ".join(cells), "|", flush=True)
    if not names:
        twins = [ratio for name, ratio in ratios.items() if not name.startswith("cublas")]
        print(f"\nThe peer's time ÷ ours: CUDA C {geometric_mean(twins):.2f}, and {min(twins):.2f} at worst;", end=" ")
        print(f"cuBLAS in `f32` {ratios['cublas matmul']:.2f}, and in `f16` {ratios['cublas halves']:.2f}.")
    tasks = json.loads(squall("bench", "ten_tasks.rs", "--device=cuda"))["results"][0]
    kernel, total = (1e3 * tasks[phase]["median"] for phase in ["kernel_ms", "total_ms"])
    print(f"\nTen small tasks take {kernel:.1f} µs by the wall clock, and {total:.1f} µs with their copies.")


if __name__ == "__main__":
    main(sys.argv[1:])
