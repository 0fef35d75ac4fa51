"""Hands freed memory back to the system."""

import ctypes


def release() -> None:
    """glibc keeps what is freed for reuse, and loading a network frees several times the size of its weights."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
