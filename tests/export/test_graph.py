import numpy as np
import onnx
import onnxruntime
import pytest

from trilatch_export.graph import Graph


def halves(width):
    graph = Graph("halves")
    doubled = graph.op("MatMul", graph.input("x", ["batch", 4]), 2 * np.eye(4))
    left, right = graph.ops("Split", 2, graph.op("Clip", doubled, None, 5.0), [2, 2], axis=1)
    graph.output("y", graph.op("Sub", right, left), ["batch", width])
    return graph.model()


def test_a_graph_computes_what_was_written():
    session = onnxruntime.InferenceSession(halves(2).SerializeToString())
    assert session.run(["y"], {"x": np.float32([[0, 1, 2, 3]])})[0].tolist() == [[4, 3]]


def test_the_same_calls_give_the_same_bytes():
    assert halves(2).SerializeToString() == halves(2).SerializeToString()


def test_a_wrong_output_shape_is_caught():
    with pytest.raises(onnx.shape_inference.InferenceError):
        halves(3)
