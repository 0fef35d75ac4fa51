"""dlib's face embedding: a ResNet of 29 convolutions (King 2017).

In: aligned chips as uint8 RGB shaped (batch, 150, 150, 3). Out: embeddings shaped (batch, 128).
"""

from pathlib import Path

import numpy as np
import onnx

from trilatch_export.backbones.dlib_reader import DlibReader
from trilatch_export.graph import Graph, Value

SIDE = 150
# Channels, side of the maps and residual blocks. Each level but the first opens with a block that halves the maps.
LEVELS = ((32, 35, 3), (64, 17, 4), (128, 8, 3), (256, 4, 3), (256, 2, 1))


def convert(original: Path) -> onnx.ModelProto:
    reader, graph = DlibReader(original.read_bytes()), Graph("dlib_resnet")
    op = graph.op

    def convolve(maps: Value, stride: int) -> Value:
        (kernel, bias), (scale, shift) = reader.convolution(), reader.affine()
        pads = [1 if stride == 1 else 0] * 4
        return op(
            "Conv", maps, kernel * scale[:, None, None, None], bias * scale + shift, strides=[stride] * 2, pads=pads
        )

    def grow(maps: Value, channels: int, pixels: int) -> Value:
        """dlib adds maps of different shapes by filling the smaller with zeros."""
        return op("Pad", maps, [0, 0, 0, 0, 0, channels, pixels, pixels]) if channels or pixels else maps

    pixels = op("Cast", graph.input("chips", ["batch", SIDE, SIDE, 3], np.uint8), to=onnx.TensorProto.FLOAT)
    maps = op("Transpose", op("Div", op("Sub", pixels, reader.mean_colour()), 256.0), perm=[0, 3, 1, 2])
    maps = op("MaxPool", op("Relu", convolve(maps, 2)), kernel_shape=[3, 3], strides=[2, 2])
    channels, side, _ = LEVELS[0]
    for new_channels, new_side, blocks in LEVELS:
        for _ in range(blocks):
            halves = new_side < side
            change = convolve(op("Relu", convolve(maps, 2 if halves else 1)), 1)
            if halves:
                change = grow(change, 0, new_side - (side - 1) // 2)
                maps = grow(op("AveragePool", maps, kernel_shape=[2, 2], strides=[2, 2]), new_channels - channels, 0)
            maps, channels, side = op("Relu", op("Add", change, maps)), new_channels, new_side
    pooled = op("Flatten", op("GlobalAveragePool", maps))
    graph.output("embeddings", op("MatMul", pooled, reader.linear()), ["batch", 128])
    return graph.model()
