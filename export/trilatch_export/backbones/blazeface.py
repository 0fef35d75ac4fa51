"""MediaPipe's short-range face detector (Bazarevsky et al. 2019), with its anchors decoded in the graph.

In: uint8 RGB shaped (1, 128, 128, 3). Out: the likeliest anchors, best first, one a row: the logit, the box's centre
and size, then six points (eyes, nose, mouth, ears). Pairs are x, y in the input's pixels.
"""

from pathlib import Path

import numpy as np
import onnx

from trilatch.traits import Array
from trilatch_export.backbones.tflite_reader import translate
from trilatch_export.graph import Graph

SIDE = 128
GRIDS = ((16, 2), (8, 6))  # cells a side, anchors a cell
KEPT_ANCHORS = 48  # one face lights up about a dozen


def convert(original: Path) -> onnx.ModelProto:
    graph = Graph("blazeface")
    pixels = graph.op("Cast", graph.input("image", [1, SIDE, SIDE, 3], np.uint8), to=onnx.TensorProto.FLOAT)
    offsets, logits = translate(original, graph, graph.op("Sub", graph.op("Div", pixels, 127.5), 1.0))
    rows = graph.op("Concat", logits, graph.op("Add", offsets, _anchors()), axis=2)
    _, best = graph.ops("TopK", 2, graph.op("Reshape", logits, [-1]), [KEPT_ANCHORS])
    graph.output("faces", graph.op("Gather", graph.op("Squeeze", rows, [0]), best), [KEPT_ANCHORS, 17])
    return graph.model()


def _anchors() -> Array:
    """What each of the network's 16 numbers is counted from: its cell's centre, or zero for the box's size."""
    centres = [
        ((column + 0.5) * SIDE / cells, (row + 0.5) * SIDE / cells)
        for cells, count in GRIDS
        for row in range(cells)
        for column in range(cells)
        for _ in range(count)
    ]
    origins = np.tile(centres, 8)
    origins[:, 2:4] = 0
    return origins
