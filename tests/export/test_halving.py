import numpy as np
import onnxruntime
import pytest

from trilatch_export.backbones import obtain
from trilatch_export.halving import halved


@pytest.mark.parametrize("name", ["face/embedding.onnx", "voice/embedding.onnx"])
def test_half_the_size_gives_the_same_embedding(backbone_folder, name):
    whole = obtain(name, backbone_folder)
    half = halved(whole)
    sessions = [onnxruntime.InferenceSession(network) for network in (whole, half)]
    (port,) = sessions[0].get_inputs()
    shape = [1, *(size if isinstance(size, int) else 200 for size in port.shape[1:])]
    pixels = port.type == "tensor(uint8)"
    sample = np.random.default_rng(0).normal(128 * pixels, 2, shape).astype(np.uint8 if pixels else np.float32)
    exact, rounded = (session.run(None, {port.name: sample})[0] for session in sessions)
    assert len(half) < 0.55 * len(whole)
    assert np.linalg.norm(rounded - exact) < 0.01 * np.linalg.norm(exact)
