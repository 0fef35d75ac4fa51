"""Reads the weights out of a network in dlib's serial format, layer by layer from the input up."""

import math

import numpy as np

from trilatch.traits import Array


class DlibReader:
    """Each layer starts with its name. What lies between is bookkeeping, which a known architecture can skip."""

    def __init__(self, content: bytes) -> None:
        self.content, self.position = content, 0

    def mean_colour(self) -> Array:
        self._skip_past("input_rgb_image_sized")
        return np.array([self._real() for _ in "RGB"], np.float32)

    def convolution(self) -> tuple[Array, Array]:
        """The kernel, shaped (filters, channels, rows, columns), and the bias."""
        self._skip_past("con_4")
        weights = self._tensor()
        filters, rows, columns = (self._integer() for _ in range(3))
        return weights[:-filters].reshape(filters, -1, rows, columns), weights[-filters:]

    def affine(self) -> tuple[Array, Array]:
        """Each channel's scale and shift."""
        self._skip_past("affine_")
        scale, shift = self._tensor().reshape(2, -1)
        return scale, shift

    def linear(self) -> Array:
        """The matrix of a layer without bias, shaped (inputs, outputs)."""
        self._skip_past("fc_2")
        outputs, inputs = self._integer(), self._integer()
        return self._tensor().reshape(inputs, outputs)

    def _skip_past(self, name: str) -> None:
        marker = bytes([1, len(name)]) + name.encode()
        self.position = self.content.index(marker, self.position) + len(marker)

    def _take(self, count: int) -> bytes:
        self.position += count
        return self.content[self.position - count : self.position]

    def _integer(self) -> int:
        """One byte holds the sign and the length of the little-endian magnitude that follows."""
        (control,) = self._take(1)
        magnitude = int.from_bytes(self._take(control & 0x0F), "little")
        return -magnitude if control & 0x80 else magnitude

    def _real(self) -> float:
        return math.ldexp(self._integer(), self._integer())

    def _tensor(self) -> Array:
        _version, *shape = (self._integer() for _ in range(5))
        return np.frombuffer(self._take(4 * math.prod(shape)), "<f4")
