"""What the checks for races cost on `cpu`, and how reductions at any index compare with hand-written forms.

Usage: guards.py PATH_TO_SQUALL. A time is the least warm time of three interleaved rounds.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

KERNELS = Path(__file__).parent / "kernels/guards.rs"
ROUNDS = 3
ATOMS = 100_000
PAIRS = 2_000_000

Arrays = dict[str, NDArray[Any]]


def pair_lists(random: np.random.Generator) -> tuple[Arrays, Arrays]:
    """The arguments of the forms that go by pairs, and of that which goes by atoms. Partners lie near in the list."""
    first = np.sort(random.integers(0, ATOMS, PAIRS))
    second = (first + random.integers(1, 2000, PAIRS)) % ATOMS
    positions = random.random((ATOMS, 3))
    forces = np.zeros((ATOMS, 3))
    owners = np.concatenate([first, second])
    neighbours = np.concatenate([second, first])[np.argsort(owners, kind="stable")]
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=ATOMS))])
    by_pair = {"positions": positions, "pairs": np.stack([first, second], axis=1), "forces": forces}
    return by_pair, {"positions": positions, "starts": starts, "neighbours": neighbours, "forces": forces}


def contests() -> list[dict[str, Arrays]]:
    """Each has the plain form first, then its rivals."""
    random = np.random.default_rng(0)
    count = 1 << 24
    samples = random.random(count, np.float32)
    permutation: Arrays = {"to": random.permutation(count), "x": samples, "out": np.zeros(count, np.float32)}
    histogram: Arrays = {"samples": samples, "counts": np.zeros(256)}
    by_pair, by_atom = pair_lists(random)
    return [
        {"permute": permutation, "permute_unchecked": permutation},
        {"histogram": histogram, "histogram_by_atomics": histogram, "histogram_in_parts": histogram},
        {"forces": by_pair, "forces_in_parts": by_pair, "forces_by_atom": by_atom},
    ]


def milliseconds(squall: str, entry: str, files: dict[str, Path]) -> float:
    args = [f"--arg={name}={path}" for name, path in files.items()]
    command = [squall, "bench", str(KERNELS), "--entry", entry, "--device", "cpu", "--json", *args]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(report["results"][0]["kernel_ms"]["min"])


def main(squall: str) -> None:
    print("| Kernel | ms | Its time ÷ the plain form's |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for contest in contests():
            files = {name: Path(folder, f"{name}.npy") for arrays in contest.values() for name in arrays}
            for arrays in contest.values():
                for name, array in arrays.items():
                    np.save(files[name], array)
            rounds = [
                [
                    milliseconds(squall, entry, {name: files[name] for name in arrays})
                    for entry, arrays in contest.items()
                ]
                for _ in range(ROUNDS)
            ]
            times = np.min(rounds, axis=0)
            for entry, time in zip(contest, times, strict=True):
                print(f"| `{entry}` | {time:.2f} | {time / times[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
