"""Times `cpu` beside ISPC, Numba and NumPy's BLAS: `python race.py SQUALL CHART.svg [NAME...]`.

Results are checked first. The contenders then take turns, and each turn gives its least warm time.
"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numba_everyday
import numba_twins
import numpy as np
from matplotlib import figure, rcParams
from works import PARTS, ROOT, Array, Work, everyday, product, works

HERE = Path(__file__).resolve().parent
ROUNDS = 3
WITHOUT_LLVM = {"SQUALL_LLVM": "off"}
Timer = Callable[[], float]
"""Gives milliseconds."""


@dataclass
class Row:
    name: str
    ours: Timer
    peers: list[tuple[str, Timer]]
    without_llvm: Timer


def least(call: Callable[[], object]) -> float:
    times, end = list[float](), time.perf_counter() + 0.5
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def require_same(who: str, found: Array, expected: Array) -> None:
    found, expected = found.ravel().astype("f8"), expected.ravel().astype("f8")
    # A fused multiply-add changes a few escape times at the edge of the Mandelbrot set.
    if np.isclose(found, expected, rtol=5e-3, atol=1e-4 * np.abs(expected).max()).mean() < 0.99:
        sys.exit(f"{who} gives other results than Squall")


class Bench:
    def __init__(self, squall: str, folder: Path) -> None:
        self.squall, self.folder = squall, folder

    def job(self, file: Path, arrays: dict[str, Array], scalars: dict[str, int], *flags: str) -> list[str]:
        given = {name: self.folder / f"{name}.npy" for name in arrays if not name.startswith("return")}
        for name, path in given.items():
            np.save(path, arrays[name])
        return [
            str(file),
            "--device=cpu",
            *flags,
            *(f"--arg={name}={own}" for name, own in {**given, **scalars}.items()),
        ]

    def result(self, job: list[str], name: str) -> Array:
        subprocess.run(
            [self.squall, "run", *job, f"--out={name}={self.folder}/out.npy"], check=True, capture_output=True
        )
        return np.asarray(np.load(self.folder / "out.npy"))

    def time(self, job: list[str], settings: dict[str, str]) -> float:
        report = subprocess.check_output([self.squall, "bench", *job, "--json"], env=os.environ | settings)
        return float(json.loads(report)["results"][0]["kernel_ms"]["min"])

    def row(self, name: str, job: list[str], peers: list[tuple[str, Timer]]) -> Row:
        return Row(name, partial(self.time, job, {}), peers, partial(self.time, job, WITHOUT_LLVM))

    def ispc(self) -> Iterator[ctypes.CDLL]:
        """One library for each width that may be the fastest here."""
        has_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
        for target in ["avx2-i32x8", "avx2-i32x16", *["avx512skx-i32x16"] * has_avx512]:
            compiled, library = self.folder / f"{target}.o", self.folder / f"{target}.so"
            subprocess.run(
                [
                    os.environ["ISPC"],
                    HERE / "twins.ispc",
                    "-O3",
                    "--pic",
                    "--woff",
                    f"--target={target}",
                    "-o",
                    compiled,
                ],
                check=True,
            )
            subprocess.run(
                ["cc", "-O2", "-shared", "-fPIC", "-fopenmp", HERE / "threads.c", compiled, "-o", library], check=True
            )
            yield ctypes.CDLL(str(library))

    def kernel(self, work: Work, libraries: list[ctypes.CDLL]) -> Row:
        def from_ispc(library: ctypes.CDLL, *arrays: Array) -> None:
            pointers = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
            library.spread(getattr(library, work.name), ctypes.c_long(work.size), work.size, PARTS, pointers)

        job, name, peers = (
            self.job(work.file, work.arrays, work.scalars, *work.flags),
            list(work.arrays)[-1],
            list[tuple[str, Timer]](),
        )
        twins: list[tuple[str, Callable[..., None]]] = [("ISPC", partial(from_ispc, library)) for library in libraries]
        expected = self.result(job, name)
        in_numba = vars(numba_twins) | vars(numba_everyday)
        twins.append(("Numba", partial(in_numba[work.name], work.size)))
        for peer, twin in twins:
            arrays = [array.copy() for array in work.arrays.values()]
            twin(*arrays)
            require_same(
                f"{peer}'s {work.name}",
                np.asarray(arrays[-1].sum()) if name.startswith("return") else arrays[-1],
                expected,
            )
            peers.append((peer, partial(least, partial(twin, *arrays))))
        return self.row(work.name, job, peers)

    def product(self, entry: str, dtype: str) -> Row:
        arrays = product(1024, dtype)
        job = self.job(ROOT / "benches/kernels/products.rs", arrays, {"n": 1024}, f"--entry={entry}")
        require_same("NumPy", arrays["a"] @ arrays["b"], self.result(job, "c"))
        return self.row(entry, job, [("BLAS", partial(least, partial(np.matmul, *arrays.values())))])

    def first_result(self) -> Row:
        """Squall's whole process with no cache, beside Numba's first call alone."""

        def ours(settings: dict[str, str]) -> float:
            command = [
                self.squall,
                "run",
                str(ROOT / "shaders/gallery/nbody.rs"),
                "--device=cpu",
                "--arg=bodies=uniform(64,4)",
            ]
            return least(
                partial(
                    subprocess.run,
                    command,
                    env=os.environ | settings | {"SQUALL_CACHE": "off"},
                    check=True,
                    capture_output=True,
                )
            )

        script = "import time, numba_twins as n, works as w; t = time.time(); n.nbody(64, w.some(64, 4), w.none(64, 3)); print(time.time() - t)"
        return Row(
            "first result",
            partial(ours, {}),
            [("Numba", lambda: 1e3 * float(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=HERE)))],
            partial(ours, WITHOUT_LLVM),
        )


def measure(row: Row) -> Array:
    """Prints a line of the table. Gives each round's ratios, with LLVM and without."""
    timers = [row.ours, row.without_llvm, *(timer for _, timer in row.peers)]
    rounds = np.array([[timer() for timer in timers] for _ in range(ROUNDS)])
    ours, theirs = rounds[:, :2].T, rounds[:, 2:].T
    best = int(theirs.min(1).argmin())
    ratios = theirs[best] / ours
    times = f"{row.peers[best][0]} | {np.median(theirs[best]):.2f} | {np.median(ours[0]):.2f}"
    spread = f"{ratios[0].min():.2f} to {ratios[0].max():.2f}"
    print(f"| {row.name} | {times} | {np.median(ratios[0]):.2f} | {spread} | {np.median(ratios[1]):.2f} |", flush=True)
    return np.asarray(ratios)


def chart(ratios: dict[str, Array], path: str) -> None:
    rcParams["svg.fonttype"] = "none"
    drawing, middles = (
        figure.Figure((7, 0.27 * len(ratios) + 0.7), layout="constrained"),
        np.median(list(ratios.values()), 1),
    )
    axes, spread = (
        drawing.subplots(),
        [middles - np.min(list(ratios.values()), 1), np.max(list(ratios.values()), 1) - middles],
    )
    axes.barh(list(ratios), middles - 1, left=1, xerr=spread, color=np.where(middles < 1, "#e0791a", "#2f7fd8"))
    axes.set(xscale="log", xlabel="The fastest peer's time ÷ Squall's")
    axes.set_xticks([0.25, 0.5, 1, 2, 4, 8, 16], ["0.25", "0.5", "1", "2", "4", "8", "16"])
    axes.minorticks_off()
    axes.invert_yaxis()
    drawing.savefig(path, metadata={"Date": None, "Creator": None})


def main(squall: str, chart_path: str, *names: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench, ratios = Bench(squall, Path(folder)), dict[str, Array]()
        libraries = list(bench.ispc())
        print("| Work | Fastest peer | Its ms | Squall's ms | Ratio | Spread | Without LLVM |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for group in (works, everyday):
            wanted = (work for work in group() if not names or {work.name, group.__name__} & set(names))
            found = {work.name: measure(bench.kernel(work, libraries)) for work in wanted}
            if found:
                means = np.exp(np.log(np.median(list(found.values()), 2)).mean(0))
                print(f"| **Geometric mean** | | | | **{means[0]:.2f}** | | **{means[1]:.2f}** |")
            ratios |= found
        others: dict[str, Callable[[], Row]] = {
            "operator_f32": partial(bench.product, "operator_f32", "f4"),
            "operator_f64": partial(bench.product, "operator_f64", "f8"),
            "loop_f32": partial(bench.product, "loop_f32", "f4"),
            "loop_f64": partial(bench.product, "loop_f64", "f8"),
            "first": bench.first_result,
        }
        for row in (make() for name, make in others.items() if name in names or not names):
            ratios[row.name] = measure(row)
        chart({name: both[0] for name, both in ratios.items()}, chart_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
