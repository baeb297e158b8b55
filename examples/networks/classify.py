"""Classifies a picture with ResNet-18 on the array, and prints the table of layers."""

import sys

import numpy as np
from pretrained import as_input, resnet18
from skimage import data, io

import synapse

picture = io.imread(sys.argv[1]) if sys.argv[1:] else data.chelsea()
report = synapse.run(
    resnet18(), as_input(picture), arch="asic", array="16x16", report="resnet18.html", progress=True
)
print(report)
scores = report.results[0][0]
print("The likeliest ImageNet classes:", *np.argsort(-scores)[:3])
