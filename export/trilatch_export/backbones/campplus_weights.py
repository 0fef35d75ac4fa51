"""Reads the tensors of a PyTorch checkpoint as data.

A checkpoint is a zip of raw arrays and one pickle that names and shapes them. The pickle is only disassembled:
nothing that it refers to is imported or called, and a call is recorded as the pair (callee's name, arguments).
"""

import pickletools
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from trilatch.errors import InputError
from trilatch.traits import Array

_LITERALS = {"BINUNICODE", "BININT", "BININT1", "BININT2", "GLOBAL"}
_CONSTANTS = {"NEWFALSE": False, "EMPTY_TUPLE": ()}
_GROUPS = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "REDUCE": 2}  # how many values each gathers
_FRAMING = {"PROTO", "EMPTY_DICT", "BINPERSID", "STOP"}
_TYPES = {"torch FloatStorage": "<f4", "torch LongStorage": "<i8"}


def read_tensors(checkpoint: Path) -> dict[str, Array]:
    tensors = {}
    with zipfile.ZipFile(checkpoint) as archive:
        entries = _entries(archive.read("archive/data.pkl"), checkpoint)
        for name, (_, (storage, offset, shape, strides, *_)) in entries.items():
            _, kind, key, *_ = storage
            numbers = np.frombuffer(archive.read(f"archive/data/{key}"), _TYPES[kind])
            steps = [index * stride for index, stride in zip(np.indices(shape, sparse=True), strides, strict=True)]
            tensors[name] = numbers[offset + sum(steps)]
    return tensors


def _entries(pickled: bytes, checkpoint: Path) -> dict[str, Any]:
    """The keys and values of a pickled flat dictionary, as nested tuples of strings and numbers."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(pickled):
        name = opcode.name
        if name in _LITERALS or name in _CONSTANTS:
            stack.append(_CONSTANTS.get(name, argument))
        elif name == "MARK":
            marks.append(len(stack))
        elif name in {"TUPLE", "SETITEMS"} or name in _GROUPS:
            start = -_GROUPS[name] if name in _GROUPS else marks.pop()
            stack[start:] = [tuple(stack[start:])]
        elif name in {"BINPUT", "LONG_BINPUT"}:
            memo[argument] = stack[-1] if stack else None
        elif name in {"BINGET", "LONG_BINGET"}:
            stack.append(memo[argument])
        elif name not in _FRAMING:
            raise InputError(f"{checkpoint}: not a plain table of tensors (it uses the pickle instruction {name})")
    return {key: value for batch in stack for key, value in zip(batch[::2], batch[1::2], strict=True)}
