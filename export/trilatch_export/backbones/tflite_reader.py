"""Rewrites a TensorFlow Lite network as ONNX. It knows the operators that MediaPipe's two face networks use."""

from pathlib import Path
from typing import Any

import numpy as np
import tflite

from trilatch.traits import Array
from trilatch_export.graph import Graph, Value

TO_CHANNELS_FIRST = [0, 3, 1, 2]
TO_CHANNELS_LAST = [0, 2, 3, 1]
NUMBER_TYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}


def translate(original: Path, graph: Graph, image: Value) -> list[Value]:
    """Add the network to `graph`, and return its outputs. Images are channels-last at both ends, as in the file."""
    return _Translation(tflite.Model.GetRootAs(original.read_bytes()), graph).run(image)


class _Translation:
    def __init__(self, model: Any, graph: Graph) -> None:
        self.model, self.network, self.graph = model, model.Subgraphs(0), graph
        self.tensors: dict[int, Any] = {}  # by their numbers in the file: arrays if constant, else ONNX values

    def run(self, image: Value) -> list[Value]:
        self.tensors[self.network.Inputs(0)] = self.graph.op("Transpose", image, perm=TO_CHANNELS_FIRST)
        for n in range(self.network.OperatorsLength()):
            operator = self.network.Operators(n)
            self.tensors[operator.Outputs(0)] = self._apply(operator)
        return [self._channels_last(index) for index in self.network.OutputsAsNumpy()]

    def _apply(self, operator: Any) -> Value | Array:
        op = self.graph.op
        first, *others = (self._tensor(index) for index in operator.InputsAsNumpy())
        match kind := tflite.opcode2name(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()):
            case "DEQUANTIZE":
                return np.asarray(first, np.float32)
            case "CONV_2D":
                kernel, bias = others[0].transpose(TO_CHANNELS_FIRST), others[1]
                options = _options(operator, tflite.Conv2DOptions())
                return op("Conv", first, kernel, bias, **self._window(operator, options, kernel.shape[2:]))
            case "DEPTHWISE_CONV_2D":
                kernel, bias = others[0].transpose(3, 0, 1, 2), others[1]
                window = self._window(operator, _options(operator, tflite.DepthwiseConv2DOptions()), kernel.shape[2:])
                return op("Conv", first, kernel, bias, group=len(kernel), **window)
            case "MAX_POOL_2D":
                options = _options(operator, tflite.Pool2DOptions())
                size = options.FilterHeight(), options.FilterWidth()
                return op("MaxPool", first, **self._window(operator, options, size))
            case "ADD":
                return op("Add", first, *others)
            case "RELU":
                return op("Relu", first)
            case "PRELU":
                return self._leaky(first, others[0].ravel())
            case "PAD":
                return op("Pad", first, others[0][TO_CHANNELS_FIRST].T.ravel().astype(np.int64))
            case "RESHAPE":
                return op("Reshape", self._channels_last(operator.Inputs(0)), self._shape(operator.Outputs(0)))
            case "CONCATENATION":
                return op("Concat", first, *others, axis=_options(operator, tflite.ConcatenationOptions()).Axis())
        raise ValueError(f"no translation for the TensorFlow Lite operator {kind}")

    def _leaky(self, maps: Value, slopes: Array) -> Value:
        """PReLU as a x + (1 - a) relu(x). ONNX Runtime's own leaves its fast memory layout at every layer."""
        op, each = self.graph.op, slopes.reshape(-1, 1, 1, 1)
        rectified = op("Conv", op("Relu", maps), 1 - each, group=len(slopes))
        return op("Add", op("Conv", maps, each, group=len(slopes)), rectified)

    def _window(self, operator: Any, options: Any, size: tuple[int, ...]) -> dict[str, Any]:
        """The padding is whatever gives the output its size; TensorFlow puts an odd pixel at the end."""
        before, after = (np.array(self._shape(index)[1:3]) for index in (operator.Inputs(0), operator.Outputs(0)))
        strides = [options.StrideH(), options.StrideW()]
        padding = np.maximum((after - 1) * strides + size - before, 0)
        pads = np.concatenate([padding // 2, padding - padding // 2])
        return {"kernel_shape": list(size), "strides": strides, "pads": pads.tolist()}

    def _tensor(self, index: int) -> Any:
        if index in self.tensors:
            return self.tensors[index]
        tensor = self.network.Tensors(index)
        content = self.model.Buffers(tensor.Buffer()).DataAsNumpy()
        return content.view(NUMBER_TYPES[tensor.Type()]).reshape(self._shape(index))

    def _shape(self, index: int) -> list[int]:
        return [int(size) for size in self.network.Tensors(index).ShapeAsNumpy()]

    def _channels_last(self, index: int) -> Value:
        value: Value = self.tensors[index]
        return self.graph.op("Transpose", value, perm=TO_CHANNELS_LAST) if len(self._shape(index)) == 4 else value


def _options(operator: Any, options: Any) -> Any:
    table = operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return options
