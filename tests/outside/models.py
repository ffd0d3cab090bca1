"""Writes ResNet-18 and MobileNetV2 as ONNX models: `python models.py FOLDER`.

Beside each is what ONNX Runtime makes of the cat, as Pillow prepares it. MiniLM is there too, with two sentences.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from PIL import Image
from safetensors.numpy import load_file

Array = NDArray[Any]
CAT = Path(__file__).resolve().parents[2] / "shaders" / "data" / "chelsea.png"
STATISTICS = ("weight", "bias", "running_mean", "running_var")


class Network:
    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def layer(self, x: str, convolution: str, norm: str, stride: int = 1, group: int = 1) -> str:
        pads = [self.weights[f"{convolution}.weight"].shape[-1] // 2] * 4
        x = self.add("Conv", x, f"{convolution}.weight", strides=[stride] * 2, pads=pads, group=group)
        return self.add("BatchNormalization", x, *(f"{norm}.{part}" for part in STATISTICS))

    def classify(self, x: str) -> bytes:
        features = self.add("Flatten", self.add("GlobalAveragePool", x))
        self.nodes.append(helper.make_node("Gemm", [features, "fc.weight", "fc.bias"], ["logits"], transB=1))
        used = {name for node in self.nodes for name in node.input}
        stored = [numpy_helper.from_array(array, name) for name, array in self.weights.items() if name in used]
        given = helper.make_tensor_value_info("input", 1, ["batch", 3, 224, 224])
        graph = helper.make_graph(
            self.nodes, "network", [given], [helper.make_tensor_value_info("logits", 1, ["batch", 1000])], stored
        )
        return bytes(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
        )


def resnet18() -> bytes:
    net = Network(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    x = net.add("Relu", net.layer("input", "conv1", "bn1", 2))
    x = net.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in [f"layer{stage}.{number}" for stage in range(1, 5) for number in range(2)]:
        stride = 2 if f"{block}.downsample.0.weight" in net.weights else 1
        y = net.add("Relu", net.layer(x, f"{block}.conv1", f"{block}.bn1", stride))
        y = net.layer(y, f"{block}.conv2", f"{block}.bn2")
        skip = net.layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else x
        x = net.add("Relu", net.add("Add", y, skip))
    return net.classify(x)


def mobilenet_v2() -> bytes:
    """The architecture of Sandler and others, 2018, with seeded weights."""
    random, net = np.random.default_rng(0), Network({"zero": np.array(0, "f4"), "six": np.array(6, "f4")})

    def layer(x: str, inputs: int, outputs: int, side: int, stride: int = 1, group: int = 1, clips: bool = True) -> str:
        name, shape = f"layer{len(net.nodes)}", (outputs, inputs // group, side, side)
        net.weights[f"{name}.weight"] = random.normal(0, ((1 + clips) / np.prod(shape[1:])) ** 0.5, shape).astype("f4")
        for part, middle in zip(STATISTICS, (1, 0, 0, 1), strict=True):
            net.weights[f"{name}.norm.{part}"] = random.normal(middle, 0.1, outputs).astype("f4")
        x = net.layer(x, name, f"{name}.norm", stride, group)
        return net.add("Clip", x, "zero", "six") if clips else x

    x, channels = layer("input", 3, 32, 3, 2), 32
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    for growth, outputs, blocks, stride in stages:
        for block in range(blocks):
            wide = growth * channels
            y = layer(layer(x, channels, wide, 1) if growth > 1 else x, wide, wide, 3, 1 if block else stride, wide)
            y = layer(y, wide, outputs, 1, clips=False)
            x, channels = net.add("Add", x, y) if block else y, outputs
    net.weights |= {"fc.weight": random.normal(0, 0.03, (1000, 1280)).astype("f4"), "fc.bias": np.zeros(1000, "f4")}
    return net.classify(layer(x, channels, 1280, 1))


def prepared_cat() -> Array:
    middle = np.asarray(Image.open(CAT).convert("RGB"), "f4")[:, 75:375] / 255
    planes = [
        Image.fromarray(middle[..., channel]).resize((224, 224), Image.Resampling.BICUBIC) for channel in range(3)
    ]
    levels = (np.dstack([np.asarray(plane) for plane in planes]) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.ascontiguousarray(levels.transpose(2, 0, 1)[None], "f4")


def minilm(file: str) -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}"))


def sentences(batch: int, length: int) -> dict[str, Array]:
    """MiniLM's inputs: seeded tokens, with more padding in each sentence than in the one before."""
    tokens = np.random.default_rng(0).integers(1000, 30000, (batch, length))
    mask = (np.arange(length) < length - np.arange(batch)[:, None]).astype("i8")
    return {"input_ids": tokens * mask, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for build in (resnet18, mobilenet_v2):
        (folder / f"{build.__name__}.onnx").write_bytes(model := build())
        np.save(
            folder / f"{build.__name__}.npy",
            onnxruntime.InferenceSession(model).run(None, {"input": prepared_cat()})[0],
        )
    shutil.copyfile(minilm("model.onnx"), folder / "minilm.onnx")
    inputs = sentences(2, 5)
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
    np.save(folder / "minilm.npy", onnxruntime.InferenceSession(folder / "minilm.onnx").run(None, inputs)[0])
