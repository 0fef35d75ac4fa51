"""The pretrained networks: where they come from, and their conversion to ONNX."""
