"""Writes a user's own files for the playground's tests, with what NumPy and ONNX Runtime make of them, to a folder."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

ROOT = Path(__file__).parents[2]


def photograph(folder: Path) -> None:
    """A picture that is not square, and its box blur as bytes."""
    picture = Image.open(ROOT / "shaders/data/chelsea.png").resize((1600, 1200))
    picture.save(folder / "cat.png", compress_level=1)
    grey = np.asarray(picture.convert("L"), np.float64)
    blurred = np.pad(sliding_window_view(grey, (5, 5)).mean((2, 3)), 2)
    blurred.round().astype(np.uint8).tofile(folder / "cat_blurred.bytes")


def pooling_network(folder: Path) -> None:
    """Its batch, height and width are free, and its weights are in a file of their own, as PyTorch exports them."""
    random = np.random.default_rng(0)
    nodes = [
        helper.make_node("Conv", ["pixels", "filters"], ["features"]),
        helper.make_node("MaxPool", ["features"], ["pooled"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("GlobalAveragePool", ["pooled"], ["means"]),
        helper.make_node("Flatten", ["means"], ["scores"]),
    ]
    graph = helper.make_graph(
        nodes,
        "pooling",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, ["batch", 3, "height", "width"])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 4])],
        [numpy_helper.from_array(random.normal(size=(4, 3, 3, 3)).astype(np.float32), "filters")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    # The weights would be appended to a file that is there.
    (folder / "pooling.onnx.data").unlink(missing_ok=True)
    onnx.save(
        model, folder / "pooling.onnx", save_as_external_data=True, location="pooling.onnx.data", size_threshold=0
    )
    batch = random.random((5, 3, 11, 14), np.float32)
    np.save(folder / "batch.npy", batch)
    np.save(
        folder / "pooling.npy", onnxruntime.InferenceSession(folder / "pooling.onnx").run(None, {"pixels": batch})[0]
    )


def difference(folder: Path) -> None:
    """Its two inputs share their batch."""
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 3]) for name in ["input.1", "Mask-In"]]
    output = helper.make_tensor_value_info("gap", TensorProto.FLOAT, ["batch", 3])
    graph = helper.make_graph([helper.make_node("Sub", ["input.1", "Mask-In"], ["gap"])], "gap", inputs, [output])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), folder / "difference.onnx")


if __name__ == "__main__":
    photograph(Path(sys.argv[1]))
    pooling_network(Path(sys.argv[1]))
    difference(Path(sys.argv[1]))
