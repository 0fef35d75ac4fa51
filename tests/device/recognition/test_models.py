from tests.support import toy
from tests.support.programs import run


def test_running_a_network_leaves_no_telemetry_behind(tmp_path):
    (tmp_path / "home").mkdir()
    network = toy.bundle(tmp_path / "bundle").folder / "face" / "toy.onnx"
    program = f"from trilatch.recognition.models import OnnxNetwork; OnnxNetwork({str(network)!r}).session"
    home = str(tmp_path / "home")
    run("python", "-c", program, HOME=home, XDG_CACHE_HOME=home, ORT_DISABLE_TELEMETRY="")
    assert not any((tmp_path / "home").iterdir())
