"""Skips for what a user's machine may lack. CI has it all, so there a skip would hide a fault."""

import os

import pytest


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
