"""Named arrays as bytes, for templates and caches. Unpacking runs no code."""

from collections.abc import Mapping

import msgspec
import numpy as np

from trilatch.traits import Array

_decoder = msgspec.msgpack.Decoder(dict[str, tuple[str, tuple[int, ...], bytes]])


def pack(arrays: Mapping[str, Array]) -> bytes:
    return msgspec.msgpack.encode({name: (a.dtype.str, a.shape, a.tobytes()) for name, a in arrays.items()})


def unpack(packed: bytes) -> dict[str, Array]:
    """The arrays come back read-only."""
    fields = _decoder.decode(packed)
    return {name: np.frombuffer(content, dtype).reshape(shape) for name, (dtype, shape, content) in fields.items()}
