"""ResNet-18 and MobileNetV2 in plain PyTorch, with timm's weights for ImageNet."""

from collections import OrderedDict

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.torch import load_file
from skimage.transform import resize
from torch import nn

SIDE = 224
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)


class _Block(nn.Sequential):
    """Its steps in turn, with its input added where the shape allows."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = super().forward(x)  # type: ignore[no-untyped-call]
        return y + x if y.shape == x.shape else y


class _BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = _conv(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = _conv(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        shortcut = [_conv(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else []))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return torch.relu(y + self.downsample(x))


def _pretrained(repository: str, **steps: nn.Module) -> nn.Module:
    network = nn.Sequential(OrderedDict(steps))
    network.load_state_dict(load_file(hf_hub_download(repository, "model.safetensors")))
    return network.eval()


def resnet18() -> nn.Module:
    widths = [64, 64, 128, 256, 512]
    stages = {
        f"layer{n}": nn.Sequential(
            _BasicBlock(widths[n - 1], widths[n]), _BasicBlock(widths[n], widths[n])
        )
        for n in range(1, 5)
    }
    return _pretrained(
        "timm/resnet18.a1_in1k",
        conv1=_conv(3, 64, 7, 2),
        bn1=nn.BatchNorm2d(64),
        act1=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, 2, 1),
        **stages,
        pool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(),
        fc=nn.Linear(512, 1000),
    )


def _inverted_residual(inputs: int, outputs: int, stride: int, expansion: int) -> nn.Module:
    wide = inputs * expansion
    convolutions = [("conv_dw", _conv(wide, wide, 3, stride, wide))]
    convolutions.append(("conv_pwl" if expansion > 1 else "conv_pw", _conv(wide, outputs, 1)))
    if expansion > 1:
        convolutions.insert(0, ("conv_pw", _conv(inputs, wide, 1)))
    steps: OrderedDict[str, nn.Module] = OrderedDict()
    for n, (name, conv) in enumerate(convolutions, 1):
        steps |= {name: conv, f"bn{n}": nn.BatchNorm2d(conv.out_channels), f"act{n}": nn.ReLU6()}
    steps.popitem()
    return _Block(steps)


def mobilenet_v2() -> nn.Module:
    stages: list[nn.Module] = []
    inputs = 32
    for outputs, count, stride in zip(
        (16, 24, 32, 64, 96, 160, 320), (1, 2, 3, 4, 3, 3, 1), (1, 2, 2, 2, 1, 2, 1), strict=True
    ):
        first = _inverted_residual(inputs, outputs, stride, 6 if stages else 1)
        others = (_inverted_residual(outputs, outputs, 1, 6) for _ in range(count - 1))
        stages.append(nn.Sequential(first, *others))
        inputs = outputs
    return _pretrained(
        "timm/mobilenetv2_100.ra_in1k",
        conv_stem=_conv(3, 32, 3, 2),
        bn1=nn.BatchNorm2d(32),
        act1=nn.ReLU6(),
        blocks=nn.Sequential(*stages),
        conv_head=_conv(320, 1280, 1),
        bn2=nn.BatchNorm2d(1280),
        act2=nn.ReLU6(),
        pool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(),
        classifier=nn.Linear(1280, 1000),
    )


def as_input(picture: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The middle square of an RGB picture, as both networks take it."""
    side = min(picture.shape[:2])
    top, left = ((size - side) // 2 for size in picture.shape[:2])
    square = resize(picture[top : top + side, left : left + side, :3], (SIDE, SIDE))
    return np.asarray((square - MEAN) / DEVIATION, np.float32).transpose(2, 0, 1)[None].copy()
