"""The pretrained networks: where they come from, and their conversion to ONNX."""

from trilatch_export.backbones.catalog import BACKBONES, Backbone
from trilatch_export.backbones.supply import MissingBackboneError, cache_folder, obtain

__all__ = ["BACKBONES", "Backbone", "MissingBackboneError", "cache_folder", "obtain"]
