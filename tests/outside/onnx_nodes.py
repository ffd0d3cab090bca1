"""Runs ONNX's own node cases, all of them: `python onnx_nodes.py DEVICE [NAME]...`.

A case must pass, or be refused with a message. One that runs and gives another result fails this script, unless it is listed.
"""

import multiprocessing
import re
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests

import squall

# As many as pass of onnx 1.24's.
FEWEST = 1800

DIFFERING = {
    "test_(bernoulli|training_dropout(_default)?(_mask)?$)": "they expect the numbers that NumPy draws",
    "test_resize_downsample_scales_(linear|cubic)_align_corners": "ONNX Runtime rounds the result's length first",
    "test_dft": "they expect zeros within 1e-7 beside results of hundreds, which takes a transform in f64",
    "test_(attention_4d_causal_fp16|(logsoftmax|sce)_small.*)_expanded": "they are written out in steps that each round",
    "test_maxunpool_export_with_output_shape": "ONNX Runtime takes the indices to be of the stated shape",
}


@dataclass
class Case:
    name: str
    model: bytes
    inputs: dict[str, Any]
    outputs: list[Any]
    rtol: float
    atol: float


def as_array(value: Any) -> Any:
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def is_of_numbers(graph: Any) -> bool:
    elements = {port.type.tensor_type.elem_type for port in [*graph.input, *graph.output]}
    return all(0 < element <= TensorProto.UINT64 and element != TensorProto.STRING for element in elements)


def all_cases() -> tuple[list[Case], int]:
    """Those whose inputs and outputs are tensors of Squall's types, and how many there are in all."""
    # Some overflow on purpose as they are made.
    with warnings.catch_warnings(action="ignore"):
        loaded: list[Any] = [case for case in load_model_tests(kind="node") if case.model and case.data_sets]
    cases = []
    for case in (case for case in loaded if is_of_numbers(case.model.graph)):
        inputs, outputs = case.data_sets[0]
        named = {port.name: as_array(value) for port, value in zip(case.model.graph.input, inputs, strict=True)}
        expected = [as_array(value) for value in outputs]
        cases.append(Case(case.name, case.model.SerializeToString(), named, expected, case.rtol, case.atol))
    return cases, len(loaded)


def verdict(device: str, case: Case) -> tuple[str, str]:
    """`passes`, `refused` or `differs`, and why."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(case.model)
        try:
            found = squall.load_onnx(Path(folder, "model.onnx"))(**case.inputs, device=device)
        except squall.InputError as error:
            return "refused", str(error).replace(folder, "")
        except squall.Error as error:
            return "differs", str(error)
    try:
        for own, expected in zip(found.values(), case.outputs, strict=True):
            np.testing.assert_allclose(own, expected, case.rtol, case.atol, strict=True)
    except AssertionError as error:
        return "differs", " ".join(str(error).split())[:300]
    return "passes", ""


def main(device: str, names: list[str]) -> int:
    cases, total = all_cases()
    cases = [case for case in cases if not names or any(re.search(name, case.name) for name in names)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        verdicts = list(pool.map(partial(verdict, device), cases, chunksize=8))
    wrong = 0
    for case, (outcome, why) in zip(cases, verdicts, strict=True):
        if outcome == "differs" and not any(re.match(pattern, case.name) for pattern in DIFFERING):
            print(f"{case.name}: {why}")
            wrong += 1
    for why, count in Counter(why for outcome, why in verdicts if outcome == "refused").most_common():
        print(f"{count} refused: {why}")
    passed = sum(outcome == "passes" for outcome, _ in verdicts)
    print(f"{device}: {passed} of {total} ONNX node cases pass, of which {len(cases)} are of Squall's types")
    return int(wrong > 0 or (not names and passed < FEWEST))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
