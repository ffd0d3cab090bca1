"""Times MMFF94's gradient beside JAX's, and the minimiser beside RDKit's: `python gradients.py SQUALL`."""

import json
import multiprocessing
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from rdkit import RDConfig
from rdkit.Chem import rdForceFieldHelpers

ROOT = Path(__file__).parent.parent
EXAMPLE = runpy.run_path(str(ROOT / "examples/force_field.py"))
KERNELS = str(ROOT / "shaders/gallery/minimise.rs")
LIGANDS = str(Path(RDConfig.RDContribDir) / "PBF/testData/egfr.sdf")
ROUNDS = 3


def length(vectors: Any) -> Any:
    return jnp.sqrt((vectors * vectors).sum(-1))


def cosine(u: Any, v: Any) -> Any:
    return jnp.clip((u * v).sum(-1) / jnp.sqrt((u * u).sum(-1) * (v * v).sum(-1)), -1, 1)


def bond(points: Any, params: Any) -> Any:
    longer = length(points[0] - points[1]) - params[1]
    return params[0] * longer**2 * (1 + longer * (7 / 3 * longer - 2))


def angle(points: Any, params: Any) -> Any:
    stiffness, rest, is_linear, coupling_a, coupling_b, rest_a, rest_b = params
    u, v = points[0] - points[1], points[2] - points[1]
    cos = cosine(u, v)
    wider = jnp.arccos(jnp.where(is_linear != 0, 0, cos)) - rest
    stretch = coupling_a * (length(u) - rest_a) + coupling_b * (length(v) - rest_b)
    bent = wider * (stiffness * wider * (1 - 0.4 * wider) + stretch)
    return jnp.where(is_linear != 0, 2 * stiffness * (1 + cos), bent)


def plane(points: Any, params: Any) -> Any:
    a, centre, b, out = points
    return params[0] * jnp.arcsin(cosine(jnp.cross(a - centre, b - centre), out - centre)) ** 2


def torsion(points: Any, params: Any) -> Any:
    a, b, c, d = points
    cos = cosine(jnp.cross(b - a, c - b), jnp.cross(c - b, d - c))
    return params[0] + cos * (params[1] + cos * (params[2] + cos * params[3]))


def pair(points: Any, params: Any) -> Any:
    distance = length(points[0] - points[1])
    scaled = distance * params[0]
    return params[1] * (1.07 / (scaled + 0.07)) ** 7 * (1.12 / (scaled**7 + 0.12) - 2) + params[2] / (distance + 0.05)


def jax_gradient(arrays: dict[str, Any]) -> Callable[[], Any]:
    kinds = [(bond, "bonded", 2), (angle, "bonded", 3), (plane, "bonded", 4), (torsion, "bonded", 4), (pair, "pair", 2)]
    tables = []
    for (_, table, atoms), starts in zip(kinds, arrays["starts"].T[1:], strict=True):
        rows = slice(starts[0], starts[-1])
        tables.append((arrays[f"{table}_atoms"][rows, :atoms].T.astype(np.int32), arrays[f"{table}_params"][rows].T))

    def energy(positions: Any, tables: Any) -> Any:
        terms = zip(kinds, tables, strict=True)
        return sum(kind[0]([positions[row] for row in atoms], params).sum() for kind, (atoms, params) in terms)

    compiled, on_device = jax.jit(jax.value_and_grad(energy)), jax.device_put((arrays["positions"], tables))
    return lambda: jax.block_until_ready(compiled(*on_device))[1]


def rdkit_fields(molecules: list[Any]) -> list[Any]:
    helpers = rdForceFieldHelpers
    return [helpers.MMFFGetMoleculeForceField(each, helpers.MMFFGetMoleculeProperties(each)) for each in molecules]


def minimise_share(core: int, cores: int) -> tuple[float, list[float]]:
    """The milliseconds that RDKit takes for one core's molecules, and their energies."""
    molecules = EXAMPLE["read"](LIGANDS)[core::cores]
    fields, start = rdkit_fields(molecules), time.perf_counter()
    if any(field.Minimize(maxIts=100_000) for field in fields):
        sys.exit("RDKit has not converged")
    return 1e3 * (time.perf_counter() - start), [field.CalcEnergy() for field in fields]


def main(binary: str, folder: Path) -> None:
    jax.config.update("jax_enable_x64", True)
    molecules = EXAMPLE["read"](LIGANDS)
    arrays = EXAMPLE["arguments"](molecules)
    count, cores = len(molecules), len(os.sched_getaffinity(0))
    most = np.diff(arrays["starts"], axis=0).max(axis=0)
    np.savez(folder / "all.npz", **arrays, most=most, chosen=np.arange(count), energies=np.zeros(count))

    def squall(command: str, *options: str) -> Any:
        line = [binary, command, KERNELS, "--arg=all.npz", "--device=cpu", "--json", *options]
        return json.loads(subprocess.run(line, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)

    def milliseconds(*options: str) -> float:
        return float(squall("bench", *options)["results"][0]["kernel_ms"]["median"])

    by_jax = jax_gradient(arrays)
    expected = np.concatenate([field.CalcGrad() for field in rdkit_fields(molecules)]).reshape(-1, 3)
    squall("run", "--entry=energy", "--gradient=positions=gradient.npy")
    for gradient in np.load(folder / "gradient.npy"), by_jax():
        np.testing.assert_allclose(gradient, expected, rtol=0, atol=1e-7)
    if squall("run", "--out=energies=minima.npy")["outputs"]["return"]["max"]:
        sys.exit("Squall has not converged")

    rounds = []
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        for _ in range(ROUNDS):
            shares = pool.starmap(minimise_share, [(core, cores) for core in range(cores)], chunksize=1)
            times = {
                "Energy": milliseconds("--entry=energy"),
                "Energy and gradient": milliseconds("--entry=energy", "--gradient=positions"),
                "Energy and gradient, by JAX": 1e3 * statistics.median(timeit.repeat(by_jax, number=1, repeat=20)),
                "Minimising": milliseconds(),
                "Minimising, by RDKit": max(elapsed for elapsed, _ in shares),
            }
            rounds.append(times)
    print("| Work | ms |\n|---|--:|")
    for name in rounds[0]:
        print(f"| {name} | {statistics.median(times[name] for times in rounds):.1f} |")
    minima = np.load(folder / "minima.npy")
    above = np.concatenate([minima[core::cores] - energies for core, (_, energies) in enumerate(shares)])
    print(
        f"\nOf {count} minima, {(above > 1e-4).sum()} are over 1e-4 above RDKit's, and {(above < -1e-4).sum()} below."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(str(Path(sys.argv[1]).resolve()), Path(temporary))
