"""Small networks shaped like those that users bring."""

import numpy as np
import onnx

from trilatch_export.graph import Graph


def face_network(path, *, width=48, side=112, channels_last=False, scales_itself=False):
    """A random projection of a thumbnail. Every layout of it gives the same answer."""
    graph = Graph("face")
    pixels = graph.input("data", [1, side, side, 3] if channels_last else ["batch", 3, side, side])
    if channels_last:
        pixels = graph.op("Transpose", pixels, perm=[0, 3, 1, 2])
    if scales_itself:
        pixels = graph.op("Div", graph.op("Sub", pixels, 127.5), 127.5)
    thumbnail = graph.op("AveragePool", pixels, kernel_shape=[side // 8] * 2, strides=[side // 8] * 2)
    graph.output("fc1", graph.op("MatMul", graph.op("Flatten", thumbnail), projection(192, width)), ["batch", width])
    onnx.save(graph.model(), path)
    return path


def voice_network(path, *, width=32, bands_first=False, frames="frames"):
    """A random projection of each band's mean magnitude."""
    graph = Graph("voice")
    banks = graph.input("feats", ["batch", 80, frames] if bands_first else ["batch", frames, 80])
    levels = graph.op("ReduceMean", graph.op("Abs", banks), [2 if bands_first else 1], keepdims=0)
    graph.output("levels", levels, ["batch", 80])
    graph.output("embs", graph.op("MatMul", levels, projection(80, width)), ["batch", width])
    onnx.save(graph.model(), path)
    return path


def projection(inputs, width):
    return np.random.default_rng(0).standard_normal((inputs, width))
