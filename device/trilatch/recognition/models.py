"""A folder of ONNX networks and JSON parameters. This is the one place that starts ONNX Runtime."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar

import msgspec
import onnxruntime

from trilatch.errors import InputError
from trilatch.recognition import memory
from trilatch.traits import Array

T = TypeVar("T")

# Takes a network's inputs in order, and returns its outputs in order.
Network: TypeAlias = Callable[..., list[Array]]


class OnnxNetwork:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        # Traits run side by side, and one thread each keeps results the same on any number of cores.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Each network would keep its own working memory for good: 70 MB in all, for a tenth of their time.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        try:
            session = onnxruntime.InferenceSession(self.path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{self.path}: can't load the network: {' '.join(str(error).split())}") from error
        memory.release()
        return session

    def __call__(self, *inputs: Array) -> list[Array]:
        names = [port.name for port in self.session.get_inputs()]
        return list(self.session.run(None, dict(zip(names, inputs, strict=True))))


class Models:
    """Names are paths inside the folder, such as `face/embedding.onnx`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def network(self, name: str) -> Network:
        """The network loads when it is first called."""
        return OnnxNetwork(self.folder / name)

    def parameters(self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode((self.folder / name).read_bytes(), type=kind)
        except msgspec.DecodeError as error:
            raise InputError(f"{self.folder / name}: {error}") from error
