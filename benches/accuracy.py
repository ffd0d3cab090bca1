"""Measures the math functions against mpmath: `python accuracy.py SQUALL DEVICE...` prints the worst errors in ULP.

It exits with 1 if one is over the bound, or if a special value differs from the `reference` device's.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

mp.mp.prec = 160
Array = NDArray[Any]
BOUND = 4.0
CIRCULAR = ["sin", "cos", "tan"]
NEAR_ZERO = {4: 1e-13, 8: 1e-20}
"""By the size of a float, the absolute error that counts as `BOUND` where that many ULP are less."""
SAMPLES = 3000
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -2.0, 3.0, -3.0, 1e30, -1e30, np.inf, -np.inf, np.nan]


def clamped(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Past ±2000 these have long overflowed or saturated, and mpmath would work for minutes."""
    return lambda x: function(max(-2000, min(2000, x)))


UNARY: dict[str, Callable[[Any], Any]] = {
    "sqrt": mp.sqrt,
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "exp": clamped(mp.exp),
    "exp2": clamped(lambda x: mp.power(2, x)),
    "exp_m1": clamped(mp.expm1),
    "ln": mp.ln,
    "log2": lambda x: mp.log(x, 2),
    "log10": mp.log10,
    "ln_1p": mp.log1p,
    **{name: getattr(mp, name) for name in ["sin", "cos", "tan", "asin", "acos", "atan", "asinh", "acosh", "atanh"]},
    **{name: clamped(getattr(mp, name)) for name in ["sinh", "cosh", "tanh", "erf", "erfc"]},
}
BINARY: dict[str, Callable[[Any, Any], Any]] = {"powf": mp.power, "hypot": mp.hypot, "atan2": mp.atan2}


def arguments(name: str, dtype: type[np.floating[Any]]) -> Array:
    """Pairs from the whole normal range, from the usual one, and from near ±1, then every pair of special values."""
    random, info, shape = np.random.default_rng(0), np.finfo(dtype), (SAMPLES // 5, 2)
    sign = random.choice([-1.0, 1.0], shape)
    top = np.log(float(info.max))
    pairs = np.concatenate(
        [
            sign * np.exp2(random.uniform(info.minexp, info.maxexp, shape)),
            sign * np.exp2(random.uniform(-12, 30, shape)),
            random.uniform(-top, top, shape),
            random.uniform(-3, 3, shape),
            sign * (1 + random.uniform(-1, 1, shape) * np.exp2(random.uniform(-info.nmant, 0, shape))),
        ]
    ).astype(dtype)
    if name in CIRCULAR:
        # The floats nearest to the zeros.
        turns = np.round(np.exp2(random.uniform(0, info.nmant, shape[0])))
        pairs[-shape[0] :, 0] = [float(int(count) * mp.pi / 2) for count in turns]
    if name == "powf":
        # Exponents that put the result anywhere in the range.
        pairs[:, 0] = np.where(np.abs(pairs[:, 0]) == 1, 2, np.abs(pairs[:, 0]))
        pairs[:, 1] = random.uniform(-top, top, len(pairs)) / np.log(pairs[:, 0].astype(np.float64))
    return np.concatenate([pairs, np.array([(a, b) for a in SPECIAL for b in SPECIAL], dtype)])


def run(squall: str, device: str, name: str, pairs: Array) -> Array:
    ty = f"f{pairs.dtype.itemsize * 8}"
    call = f"{name}(x[i][0])" if "erf" in name else f"x[i][0].{name}({'x[i][1]' if name in BINARY else ''})"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.rs").write_text(
            f"#[kernel] fn k(x: &[[{ty}; 2]], #[input(zeros(x.len()))] y: &mut [{ty}]) "
            f"{{ for i in parallel(0..x.len()) {{ y[i] = {call}; }} }}"
        )
        np.save(Path(folder, "x.npy"), pairs)
        command = [squall, "run", "k.rs", "--device", device, "--arg", "x=x.npy", "--out", "y=y.npy"]
        subprocess.run(command, cwd=folder, check=True, stderr=subprocess.DEVNULL)
        return np.asarray(np.load(Path(folder, "y.npy")))


def worst_error(exact: list[Any], found: Array, flushes: bool, least_ulp: float) -> float:
    info, worst = np.finfo(found.dtype), 0.0
    for value, result in zip(exact, found.tolist(), strict=False):
        if not isinstance(value, mp.mpf):
            worst = max(worst, 0.0 if np.isnan(result) else np.inf)
        elif abs(value) > float(info.max):
            worst = max(worst, 0.0 if abs(result) >= info.max else np.inf)
        elif not (flushes and abs(value) < float(info.tiny)):
            ulp = mp.ldexp(1, max(mp.frexp(value)[1] - 1, info.minexp) - info.nmant)
            # Near a pole of `tan`, the bound holds for the reciprocal.
            ulp = max(ulp, least_ulp * max(1, value**2))
            worst = max(worst, np.inf if np.isnan(result) else float(abs(result - value) / ulp))
    return worst


def main(squall: str, devices: list[str]) -> int:
    columns = [(dtype, device) for dtype in (np.float32, np.float64) for device in devices]
    print("| Function |", " | ".join(f"`f{dtype().itemsize * 8}`, {device}" for dtype, device in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    failed = False
    for name in [*UNARY, *BINARY]:
        errors = []
        for dtype in (np.float32, np.float64):
            pairs = arguments(name, dtype)
            numbers = [(mp.mpf(x), mp.mpf(y)) for x, y in pairs[:SAMPLES].tolist()]
            exact = [UNARY[name](x) if name in UNARY else BINARY[name](x, y) for x, y in numbers]
            special = run(squall, "reference", name, pairs[SAMPLES:])
            for device in devices:
                found = run(squall, device, name, pairs)
                flushes = dtype is np.float32 and device.startswith("webgpu")
                errors.append(
                    worst_error(exact, found, flushes, NEAR_ZERO[found.itemsize] / BOUND * (name in CIRCULAR))
                )
                agrees = np.isclose(found[SAMPLES:], special, rtol=1e-6, atol=0, equal_nan=True)
                agrees &= np.isnan(special) | (np.signbit(found[SAMPLES:]) == np.signbit(special))
                for index in np.flatnonzero(~agrees)[:1]:
                    print(f"{device}: {name}{pairs[SAMPLES + index]} is {found[SAMPLES + index]!r}", file=sys.stderr)
                failed |= errors[-1] > BOUND or not agrees.all()
        print(f"| `{name}` |", " | ".join(f"{error:.1f}" for error in errors), "|", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve()), sys.argv[2:]))
