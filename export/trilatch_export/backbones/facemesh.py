"""MediaPipe's 468 face landmarks (Kartynnik et al. 2019).

In: an upright face as uint8 RGB shaped (1, 192, 192, 3). Out: x, y and depth of each landmark in the input's pixels,
and the logit that there is a face at all.
"""

from pathlib import Path

import numpy as np
import onnx

from trilatch_export.backbones.tflite_reader import translate
from trilatch_export.graph import Graph

SIDE = 192
LANDMARKS = 468


def convert(original: Path) -> onnx.ModelProto:
    graph = Graph("facemesh")
    pixels = graph.op("Cast", graph.input("image", [1, SIDE, SIDE, 3], np.uint8), to=onnx.TensorProto.FLOAT)
    landmarks, presence = translate(original, graph, graph.op("Div", pixels, 255.0))
    graph.output("landmarks", graph.op("Reshape", landmarks, [LANDMARKS, 3]), [LANDMARKS, 3])
    graph.output("presence", graph.op("Reshape", presence, [1]), [1])
    return graph.model()
