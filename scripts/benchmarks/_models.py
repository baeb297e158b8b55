"""The ONNX files of the pretrained networks, which are made once."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_static
from skimage import data

from benchmarks._frame import ROOT
from synapse.networks.pytorch import export

FOLDER = ROOT / "build/networks"
TOKENS = 128
_VOCABULARY = 30_522


def networks() -> dict[str, list[str | Path]]:
    """By name, each model with the options that give it its inputs."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    pretrained = runpy.run_path(str(ROOT / "examples/networks/pretrained.py"))
    names = ("chelsea", "coffee", "astronaut", "rocket")
    pictures = [pretrained["as_input"](getattr(data, name)()) for name in names]
    np.save(FOLDER / "cat.npy", pictures[0])
    for name in ("resnet18", "mobilenet_v2"):
        if not (FOLDER / f"{name}.onnx").exists():
            onnx.save(export(pretrained[name](), pictures[:1], {}), FOLDER / f"{name}.onnx")
    if not (FOLDER / "resnet18_int8.onnx").exists():
        model = onnx.load(FOLDER / "resnet18.onnx")
        feeds = ({model.graph.input[0].name: picture} for picture in pictures)
        reader = SimpleNamespace(get_next=lambda: next(feeds, None))
        quantize_static(model, FOLDER / "resnet18_int8.onnx", reader, per_channel=True)

    np.save(FOLDER / "tokens.npy", np.random.default_rng(0).integers(0, _VOCABULARY, (1, TOKENS)))
    np.save(FOLDER / "mask.npy", np.ones((1, TOKENS), np.int64))
    picture = ["--in", f"0={FOLDER}/cat.npy"]
    text = ["--in", f"input_ids={FOLDER}/tokens.npy", "--in", f"attention_mask={FOLDER}/mask.npy"]
    encoder = "Xenova/all-MiniLM-L6-v2"
    return {
        "ResNet-18, f32": [FOLDER / "resnet18.onnx", *picture],
        "ResNet-18, int8 (QDQ)": [FOLDER / "resnet18_int8.onnx", *picture],
        "MobileNetV2, f32": [FOLDER / "mobilenet_v2.onnx", *picture],
        "MiniLM-L6, f32": [hf_hub_download(encoder, "onnx/model.onnx"), *text],
        "MiniLM-L6, dynamic int8": [hf_hub_download(encoder, "onnx/model_quantized.onnx"), *text],
    }
