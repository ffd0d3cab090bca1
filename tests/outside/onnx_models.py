"""Small ONNX models that the node cases do not cover, good and bad: `python onnx_models.py SQUALL`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

SQUALL = Path(sys.argv[1]).resolve()
RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((2, 3, 4, 5), "f4")


def node(operator: str, inputs: str, output: str = "y", **attributes: Any) -> Any:
    return helper.make_node(operator, inputs.split(), [output], **attributes)


def model(*nodes: Any, opset: int = 17, outputs: str = "y", result: int = 1, **weights: Any) -> Any:
    stored = [numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items()]
    given = helper.make_tensor_value_info("x", 1, ["n", 3, 4, 5])
    graph = helper.make_graph(
        nodes, "small", [given], [helper.make_tensor_value_info(name, result, None) for name in outputs.split()], stored
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def run(contents: bytes, outputs: list[str], x: str = "x.npy") -> tuple[int, str, list[Any]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.onnx").write_bytes(contents)
        np.save(folder / "x.npy", X)
        flags = [f"--out={own}={position}.npy" for position, own in enumerate(outputs)]
        ran = subprocess.run(
            [SQUALL, "run", "model.onnx", "--device=cpu", f"--arg=x={x}", *flags],
            cwd=name,
            capture_output=True,
            text=True,
            check=False,
            timeout=60,
        )
        return ran.returncode, ran.stderr, [np.load(path) for path in sorted(folder.glob("[0-9].npy"))]


def agrees(good: Any) -> None:
    _, said, found = run(good.SerializeToString(), [port.name for port in good.graph.output])
    expected = onnxruntime.InferenceSession(good.SerializeToString()).run(None, {"x": X})
    assert len(found) == len(expected), said
    for own, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, theirs, 1e-4, 1e-5, strict=True)


def refused(contents: bytes, cause: str, x: str = "x.npy") -> None:
    status, said, _ = run(contents, [], x)
    assert status == 1 and cause in said, said


def some(*shape: int) -> Any:
    return RANDOM.random(shape, "f4")


norm = {"s": some(4), "t": some(4), "m": some(4), "v": some(4)}
layers = [
    node("Conv", "x w b", "c", pads=[1, 0, 0, 1]),
    node("BatchNormalization", "c s t m v", "fn"),
    node("Relu", "fn"),
]
layered = model(*layers, w=some(4, 3, 2, 2) - 0.5, b=some(4), **norm)
agrees(layered)
agrees(model(*layers, outputs="y c fn", w=some(4, 3, 2, 2) - 0.5, b=some(4), **norm))
# Wide enough for Winograd's method and for weights in panels, with a last row and column of blocks that are not whole.
wide = [node("Conv", "x w", "a", pads=[4, 5, 5, 5]), node("Conv", "a v", pads=[1, 0, 0, 2])]
agrees(model(*wide, w=some(64, 3, 2, 3) - 0.5, v=(some(128, 64, 3, 3) - 0.5) / 8))
# Weights that are too large for one binding of a GPU are cut along their rows.
agrees(model(node("MatMul", "a w"), a=some(3, 8191), w=some(8191, 4203)))
agrees(model(node("Softmax", "x", axis=2), opset=11))
agrees(
    model(node("Clip", "x", min=-0.5), node("Identity", "x", "a"), node("Flatten", "y", "0"), opset=10, outputs="y a 0")
)
agrees(
    model(
        node("Neg", "one", "free"),
        node("Concat", "free six", "shape", axis=0),
        node("Reshape", "x shape"),
        one=[1],
        six=[6],
    )
)
agrees(model(node("MaxPool", "x", kernel_shape=[5, 6], strides=[2, 2], ceil_mode=1)))
agrees(model(node("Clip", "far"), far=np.array([np.inf, -np.inf, 1], "f4")))
agrees(model(node("Clip", "far", min=0.0), opset=10, result=10, far=np.array([np.inf, 1], "f2")))
agrees(model(node("ReduceMean", "times"), result=7, times=np.full(6, 17 * 10**17)))
agrees(model(node("Pow", "base odd"), base=np.array([-1], "f4"), odd=[2**24 + 1]))
agrees(model(node("Sum", "h h minus"), result=10, h=np.array([40000], "f2"), minus=np.array([-40000], "f2")))
agrees(model(node("Gemm", "h h", alpha=1 / 64, transB=1), result=10, h=np.full((1, 64), 40, "f2")))


def body(*nodes: Any, inputs: dict[str, int], outputs: dict[str, int]) -> Any:
    def ports(kinds: dict[str, int]) -> list[Any]:
        """ONNX Runtime wants to be told that a loop's count and condition are scalars."""
        return [helper.make_tensor_value_info(name, kind, None if kind == 1 else []) for name, kind in kinds.items()]

    return helper.make_graph(nodes, "body", ports(inputs), ports(outputs))


# Shapes that depend on data.
positive = [node("Greater", "x zero", "is"), node("NonZero", "is", "at"), node("Transpose", "at", "rows")]
chosen = [*positive, node("GatherND", "x rows", "kept")]
agrees(model(*chosen, node("CumSum", "kept axis"), zero=np.float32(0), axis=0))
agrees(model(*chosen, node("Shape", "kept", "n"), node("Expand", "zero n"), zero=np.float32(9)))
# A length of zero that a run finds stands for the input's own, as a constant one does.
of_none = [node("Shape", "kept", "n"), node("Concat", "n free", "shape", axis=0), node("Reshape", "x shape")]
agrees(model(*chosen, *of_none, zero=np.float32(9), free=[-1]))
# The branches differ in shape, and read what is outside them.
branches = {
    "then_branch": body(node("Neg", "x", "a"), inputs={}, outputs={"a": 1}),
    "else_branch": body(node("ReduceSum", "x", "b"), inputs={}, outputs={"b": 1}),
}
for bar in np.array([0, 9], "f4"):
    above = [node("ReduceMax", "x", "top", keepdims=0), node("Greater", "top bar", "is")]
    agrees(model(*above, node("If", "is", **branches), bar=bar))
# The data end the loop, and what it carries grows.
growing = body(
    node("Concat", "carried carried", "twice", axis=0),
    node("ReduceL1", "twice", "size", keepdims=0),
    node("Less", "size bar", "again"),
    inputs={"turn": 7, "goes": 9, "carried": 1},
    outputs={"again": 9, "twice": 1, "size": 1},
)
loop = helper.make_node("Loop", ["most", "yes", "x"], ["y", "sizes"], body=growing)
agrees(model(loop, outputs="y sizes", most=50, yes=True, bar=np.float32(1000)))

lacking = model(node("ImageDecoder", "x", "a"), node("Relu", "a", "b"), node("DeformConv", "b"))
refused(lacking.SerializeToString(), "lacks: DeformConv, ImageDecoder")
refused(model(node("Gather", "x far"), far=[2]).SerializeToString(), "index 2 is outside an axis of 2")
refused(model(node("Relu", "x", alpha=1.0)).SerializeToString(), "attribute `alpha`")
refused(model(node("Add", "x w"), w=some(7)).SerializeToString(), "node 0 (Add): the shapes do not broadcast")
refused(layered.SerializeToString(), "takes `x: f32[any, 3, 4, 5]`, and is given f32[2, 4, 5, 3]", "zeros(2,4,5,3)")
refused(model(node("Relu", "x"), opset=99).SerializeToString(), "its opset is 99")
for window, cause in [
    ({"kernel_shape": [65536] * 2, "strides": [65536] * 2}, "taps"),
    ({"kernel_shape": [2, 2], "pads": [0, 0, 0, 2]}, "smaller than the window"),
]:
    refused(model(node("MaxPool", "x", "y", ceil_mode=1, **window)).SerializeToString(), cause)
refused(
    model(node("Conv", "e w", auto_pad="SAME_UPPER"), e=some(1, 1, 0), w=some(1, 1, 3)).SerializeToString(), "empty"
)
refused(b"", "not an ONNX model")
refused(layered.SerializeToString()[:200], "cut short")
elsewhere = model(node("Add", "x w"), w=some(5))
elsewhere.graph.initializer[0].data_location = 1
elsewhere.graph.initializer[0].external_data.add(key="location", value="../weights")
refused(elsewhere.SerializeToString(), "outside the model's folder")

with tempfile.TemporaryDirectory() as name:
    # As a model hub's cache lays a model out. Its input and its output have `=` in their names.
    snapshot, blobs = Path(name, "snapshot"), Path(name, "blobs")
    snapshot.mkdir()
    blobs.mkdir()
    linked = model(node("Add", "n=1 w", "y=2"), outputs="y=2", w=(weights := some(5)))
    linked.graph.input[0].name = "n=1"
    linked.graph.initializer[0].data_location = 1
    linked.graph.initializer[0].external_data.add(key="location", value="weights")
    (blobs / "model").write_bytes(linked.SerializeToString())
    (snapshot / "model.onnx").symlink_to("../blobs/model")
    for target, expected_status in [("../private", 1), ("../blobs/weights", 0)]:
        (snapshot / target).write_bytes(weights.tobytes())
        (snapshot / "weights").unlink(missing_ok=True)
        (snapshot / "weights").symlink_to(target)
        options = ["--device=cpu", "--arg=n=1=zeros(1,3,4,5)", "--out=y=2=y.npy"]
        ran = subprocess.run([SQUALL, "run", "model.onnx", *options], cwd=snapshot, capture_output=True, check=False)
        assert ran.returncode == expected_status == int(b"outside the model's folder" in ran.stderr), ran.stderr
    np.testing.assert_array_equal(np.load(snapshot / "y.npy")[0, 0, 0], weights)

for attempt in range(150):
    damaged = bytearray(layered.SerializeToString())
    damaged[RANDOM.integers(len(damaged))] = RANDOM.integers(256)
    status, said, _ = run(bytes(damaged), [])
    assert status in (0, 1, 2), f"attempt {attempt}: {said}"
print("Small ONNX models agree with ONNX Runtime, and bad ones are refused")
