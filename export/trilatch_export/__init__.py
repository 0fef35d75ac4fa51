"""Turns backbones and trained models into a bundle of ONNX and JSON."""
