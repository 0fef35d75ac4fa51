"""LEADER, the minutiae detector of the pyfing library, from its Keras weights.

The graph takes a grey image whose sides are multiples of 32, and returns its PEAKS strongest minutiae as rows of
(x, y, cos, sin, strength). The direction has no fixed length, and its y points down like the image's.

It gives the original's answers with less work: linear layers that follow each other are multiplied out, the last
layers run before the last upsampling instead of after it, directions are worked out only at the peaks, and the head
that tells endings from bifurcations is left out. Feature maps are (1, height, width, channels).
"""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import onnx

from trilatch.traits import Array
from trilatch_export.graph import Graph, Value

PEAKS = 128  # a whole thumb has about 80 minutiae
_EPSILON = 1e-3  # of Keras's layer normalization
_LEVELS = range(4)
_CHANNEL_BLOCK = 8  # ONNX Runtime's fast depthwise convolution wants whole blocks of channels
_STRIPS = 16  # the widest layers run strip by strip, so that they stay in the processor's cache


def convert(original: Path) -> onnx.ModelProto:
    net = _Leader(original)
    graph = net.graph
    image = graph.op("Cast", graph.input("image", ["height", "width"], np.uint8), to=onnx.TensorProto.FLOAT)
    image = graph.op("Unsqueeze", image, [0, 3])
    context = net.attend(net.hourglass(net.stem(image, "stem0", "MaxPool"), net.separable, 0))
    features = net.hourglass(net.join(context, net.stem(image, "stem1", "AveragePool")), net.bottleneck, 1)
    x, y, strength = net.peaks(features)
    place = graph.op("Cast", net.join(x, y), to=onnx.TensorProto.FLOAT)
    graph.output("minutiae", net.join(place, net.directions(features, x, y), strength), [PEAKS, 5])
    return graph.model()


class _Leader:
    def __init__(self, original: Path) -> None:
        self.graph = Graph("leader")
        self.op = self.graph.op
        with h5py.File(original) as file:
            layers = (layer["vars"] for layer in file["layers"].values())
            self.weights: dict[str, list[Array]] = {
                layer.attrs["name"]: [np.asarray(each, np.float64) for each in layer.values()] for layer in layers
            }

    def stem(self, image: Value, name: str, pooling: str) -> Value:
        plain = self.convolve(image, *self.weights[f"{name}_conv"])
        dilated = self.convolve(image, *self.weights[f"{name}_dilated_conv"], dilation=2)
        return self.halve(self.op("Gelu", self.normalize(self.join(plain, dilated), name)), pooling)

    def hourglass(self, x: Value, block: Callable[[Value, str], Value], number: int) -> Value:
        """Down four levels and up again, each level also passing straight across."""
        skips = []
        for level in _LEVELS:
            skips.append(block(x, f"enc{number}_{level}"))
            x = self.pool(skips[-1])
        for level in reversed(_LEVELS):
            x = self.join(self.double(block(x, f"dec{number}_{level}")), skips[level])
        return x

    def attend(self, x: Value) -> Value:
        views = [self.convolve(x, *self.weights[f"attention_conv_d{step}"], dilation=step) for step in (1, 3, 6)]
        gate = self.convolve(self.op("Gelu", self.join(*views)), *self.weights["attention_s"])
        return self.op("Mul", x, self.op("Sigmoid", gate))

    def peaks(self, features: Value) -> tuple[Value, Value, Value]:
        """Columns of x, y and strength."""
        head = self.head(self.bottleneck(features, "head_0_ibc"), "head_0")
        kernel, bias = self.weights["head_conv_pos"]
        quarters = self.convolve(head, _before_doubling(kernel), bias.repeat(4))
        heat = self.op("Sigmoid", self.op("DepthToSpace", self.channels_first(quarters), blocksize=2))
        heat = self.op("Conv", heat, self.weights["nms_Gaussian_blur"][0].reshape(1, 1, 5, 5), pads=[2] * 4)
        highest = self.op("MaxPool", heat, kernel_shape=[7, 1], pads=[3, 0, 3, 0])
        highest = self.op("MaxPool", highest, kernel_shape=[1, 7], pads=[0, 3, 0, 3])
        summits = self.op("Where", self.op("Equal", heat, highest), heat, 0.0)
        strength, index = self.graph.ops("TopK", 2, self.op("Reshape", summits, [-1, 1]), [PEAKS], axis=0)
        width = self.op("Shape", heat, start=3)
        return self.op("Mod", index, width), self.op("Div", index, width), strength

    def directions(self, features: Value, x: Value, y: Value) -> Value:
        """The direction head on the 9 x 9 half-size pixels that each peak's answer depends on."""
        corner = self.op("Reshape", self.op("Div", self.join(y, x), 2), [-1, 1, 1, 2])
        around = self.op("Add", corner, np.indices((9, 9)).transpose(1, 2, 0))

        def patches(plane: Value) -> Value:
            return self.op("GatherND", self.op("Pad", self.op("Squeeze", plane, [0]), [4, 4, 0] * 2), around)

        def middle(patch: Value) -> Value:
            return self.op("Slice", patch, [3, 3], [6, 6], [1, 2])

        nearby = patches(features)
        spread = self.depthwise(nearby, self.weights["head_1_ibc_depthwise_conv"][0], pad=False)
        head = self.head(self.mix(middle(nearby), spread, "head_1_ibc"), "head_1")
        inside = self.op("Expand", 1.0, self.join(self.op("Shape", features, end=3), self.graph.constant([1])))
        head = self.op("Flatten", self.op("Mul", head, middle(patches(inside))))
        kernel, bias = self.weights["head_conv_dir"]
        quarters = self.op("Gemm", head, _before_doubling(kernel).reshape(-1, 8), np.tile(bias, 4))
        quarter = self.op("Mod", self.join(y, x), 2)
        direction = self.op("GatherND", self.op("Reshape", quarters, [-1, 2, 2, 2]), quarter, batch_dims=1)
        return self.op("Mul", direction, [1.0, -1.0])

    def head(self, x: Value, name: str) -> Value:
        x = self.normalize(self.dense(x, *self.weights[f"{name}_conv1"]), name)
        return self.op("Gelu", self.dense(x, *self.weights[f"{name}_conv2"]))

    def separable(self, x: Value, name: str) -> Value:
        spread, *pointwise = self.weights[f"{name}_conv"]
        return self.op("Gelu", self.normalize(self.convolve(self.depthwise(x, spread), *pointwise), name))

    def bottleneck(self, x: Value, name: str) -> Value:
        return self.mix(x, self.depthwise(x, self.weights[f"{name}_depthwise_conv"][0]), name)

    def mix(self, x: Value, spread: Value, name: str) -> Value:
        """adjust(x + reduce(gelu(expand(normalize(spread))))), with `reduce` and `adjust` as one matrix."""
        (expand, expand_bias), (reduce, reduce_bias), (adjust, adjust_bias) = (
            (kernel[0, 0], bias) for kernel, bias in (self.weights[f"{name}_conv_{n}"] for n in ("exp", "red", "adj"))
        )
        rows = self.op("Flatten", self.normalize(spread, name), axis=3)
        widen = [self.graph.constant(each) for each in (expand, expand_bias)]
        narrow = [self.graph.constant(each) for each in (reduce @ adjust, reduce_bias @ adjust + adjust_bias)]
        count = _STRIPS if name in ("enc1_0", "dec1_0", "head_0_ibc") else 1
        strips = self.graph.ops("Split", count, rows, num_outputs=count) if count > 1 else [rows]
        strips = [self.op("Gemm", self.op("Gelu", self.op("Gemm", strip, *widen)), *narrow) for strip in strips]
        shortcut = self.op("MatMul", x, adjust)
        mixed = self.op("Reshape", self.op("Concat", *strips, axis=0), self.op("Shape", shortcut))
        return self.op("Add", shortcut, mixed)

    def pool(self, x: Value) -> Value:
        first, second = self.graph.ops("Split", 2, x, axis=3, num_outputs=2)
        return self.join(self.halve(first, "MaxPool"), self.halve(second, "AveragePool"))

    def halve(self, x: Value, pooling: str) -> Value:
        return self.channels_last(self.op(pooling, self.channels_first(x), kernel_shape=[2, 2], strides=[2, 2]))

    def double(self, x: Value) -> Value:
        pairs = self.op("Expand", self.op("Unsqueeze", x, [2, 4]), [1, 1, 2, 1, 2, 1])
        return self.op("Reshape", pairs, self.op("Mul", self.op("Shape", x), [1, 2, 2, 1]))

    def convolve(self, x: Value, kernel: Array, bias: Array, *, dilation: int = 1) -> Value:
        shape = {"pads": [len(kernel) // 2 * dilation] * 4, "dilations": [dilation] * 2}
        return self.channels_last(self.op("Conv", self.channels_first(x), kernel.transpose(3, 2, 0, 1), bias, **shape))

    def depthwise(self, x: Value, kernel: Array, pad: bool = True) -> Value:
        size, _, channels, _ = kernel.shape
        spare = 0 if channels % 4 == 0 else -channels % _CHANNEL_BLOCK
        kernel = np.pad(kernel.transpose(2, 3, 0, 1), [(0, spare), (0, 0), (0, 0), (0, 0)])
        x = self.op("Pad", x, [0] * 7 + [spare]) if spare else x
        x = self.op("Conv", self.channels_first(x), kernel, group=len(kernel), pads=[size // 2 * pad] * 4)
        x = self.channels_last(x)
        return self.op("Slice", x, [0], [channels], [3]) if spare else x

    def dense(self, x: Value, kernel: Array, bias: Array) -> Value:
        return self.op("Add", self.op("MatMul", x, kernel[0, 0]), bias)

    def normalize(self, x: Value, name: str) -> Value:
        return self.op("LayerNormalization", x, *self.weights[f"{name}_ln"], epsilon=_EPSILON)

    def join(self, *parts: Value) -> Value:
        return self.op("Concat", *parts, axis=-1)

    def channels_first(self, x: Value) -> Value:
        return self.op("Transpose", x, perm=[0, 3, 1, 2])

    def channels_last(self, x: Value) -> Value:
        return self.op("Transpose", x, perm=[0, 2, 3, 1])


def _before_doubling(kernel: Array) -> Array:
    """A 5 x 5 kernel on a doubled map, as a 3 x 3 one with an output for each quarter of a pixel."""
    source = np.eye(3)[(np.arange(5) + np.arange(2)[:, None]) // 2]  # by quarter and tap: the pixel that it reads
    return np.asarray(np.einsum("ayu,bxv,yxio->uviabo", source, source, kernel).reshape(3, 3, kernel.shape[2], -1))
