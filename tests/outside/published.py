"""Published models against ONNX Runtime: `python published.py DEVICE [NAME]...`."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from models import minilm, sentences
from onnx import numpy_helper

import squall

LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"
ROUNDING = 1e-4


@dataclass
class Comparison:
    name: str
    gap: float
    limit: float = ROUNDING


def gap(found: Any, expected: Any) -> float:
    assert found.shape == expected.shape and found.dtype == expected.dtype
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def first_output(model: squall.Model, inputs: dict[str, Any], device: str) -> Any:
    return next(iter(model(**inputs, device=device).values()))


def runtime(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Without this, its products of bytes saturate on a CPU that lacks VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options)


def language_models(device: str) -> Iterator[Comparison]:
    floats, quantised = minilm("model.onnx"), minilm("model_quantized.onnx")
    models = {path: squall.load_onnx(path) for path in (floats, quantised)}
    sessions = {path: runtime(path) for path in models}
    quantised_gaps = []
    for batch, length in [(1, 128), (3, 17), (2, 5), (1, 3), (1, 2), (1, 1)]:
        inputs, name = sentences(batch, length), f"MiniLM at {batch} x {length}"
        expected = {path: session.run(None, inputs)[0] for path, session in sessions.items()}
        gaps = {path: gap(first_output(model, inputs, device), expected[path]) for path, model in models.items()}
        yield Comparison(name, gaps[floats])
        # A last bit may tip one value to the next of its 256 levels, and later layers spread that. ONNX Runtime with
        # and without its optimisations differs from itself in this way.
        cost_of_quantising = gap(expected[quantised], expected[floats])
        yield Comparison(f"quantised {name}", gaps[quantised], cost_of_quantising)
        quantised_gaps.append(gaps[quantised])
    # That is rare among a few tokens.
    yield Comparison("quantised MiniLM, where no value tips,", sorted(quantised_gaps)[1])


def with_seeded_weights(path: Path) -> bytes:
    """A light model fills each weight with one number, which gives every class the same score."""
    model, random = onnx.load(path), np.random.default_rng(0)
    shapes = {stored.name: numpy_helper.to_array(stored) for stored in model.graph.initializer}
    for node in [node for node in model.graph.node if node.op_type == "ConstantOfShape"]:
        shape = shapes[node.input[0]]
        inputs, centred = int(np.prod(shape[1:])), random.random(shape, "f4") - 0.5
        weights = centred * (12 / inputs) ** 0.5 if inputs > 1 else centred / 4 + 0.5
        model.graph.initializer.append(numpy_helper.from_array(weights, node.output[0]))
        model.graph.node.remove(node)
    # The first in which a weight need not be an input too.
    model.ir_version = 4
    return bytes(model.SerializeToString())


def light_model(path: Path, device: str) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        seeded = Path(folder, f"{path.stem} with seeded weights.onnx")
        seeded.write_bytes(with_seeded_weights(path))
        for own in (path, seeded):
            session = runtime(own)
            inputs = {port.name: np.random.default_rng(0).random(port.shape, "f4") for port in session.get_inputs()}
            found = first_output(squall.load_onnx(own), inputs, device)
            yield Comparison(own.stem, gap(found, session.run(None, inputs)[0]))


def main(device: str, names: list[str]) -> int:
    light = sorted(LIGHT.glob("*.onnx"))
    assert len(light) == 9
    models = {"minilm": language_models(device)} | {path.stem: light_model(path, device) for path in light}
    wrong = 0
    for name in names or models:
        for own in models[name]:
            print(f"{device}: {own.name} is within {own.gap:.1e} of ONNX Runtime (limit {own.limit:.1e})", flush=True)
            wrong += not own.gap < own.limit
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
