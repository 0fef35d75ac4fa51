"""The plain install, as a Raspberry Pi gets it: from a wheel, outside the checkout, with no torch."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.programs import run

CHECKOUT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("pip", "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="numpy 1.24, Bookworm's, exists only for Python 3.11")
def test_it_enrolls_identifies_and_runs_a_simulated_door_on_numpy_1_24(wheel, real_bundle, shared_data, tmp_path):
    run("python", "-m", "venv", tmp_path / "venv")
    plain, site, trial = tmp_path / "venv" / "bin", tmp_path / "site", shared_data / "trial" / "good"
    run("pip", "install", "--no-compile", wheel, "numpy==1.24.*", folder=plain)
    assert not {"torch", "scipy", "scikit-learn"} & set(run("pip", "list", folder=plain).split())

    def files(half, person, pattern):
        traits = (trial / half / person).iterdir()
        return [word for trait in traits for word in (f"--{trait.name}", *sorted(trait.glob(pattern)))]

    run("trilatch", "init", "--site", site, "--bundle", real_bundle, folder=plain)
    run("trilatch", "enroll", "--site", site, "Zoë", *files("enroll", "p00", "*"), folder=plain)
    for visitor, status, person in (("p00", 0, "Zoë"), ("p01", 1, None)):
        shown = files("probe", visitor, "3.*")
        answer = run("trilatch", "identify", "--site", site, "--json", *shown, folder=plain, status=status)
        assert json.loads(answer)["person"] == person

    member = {trait.name: next(trait.glob("3.*")) for trait in (trial / "probe" / "p00").iterdir()}
    (table := tmp_path / "visitors.csv").write_text(f"id,{','.join(member)}\n1,{','.join(map(str, member.values()))}\n")
    answer = run("trilatch", "run", "--site", site, "--simulate", "--json", "--attempts", table, folder=plain)
    assert json.loads(answer)["person"] == "Zoë"


@pytest.mark.parametrize(("python", "glibc", "numpy"), [("3.11", 36, "numpy==1.24.*"), ("3.13", 41, "numpy")])
def test_it_resolves_to_64_bit_arm_wheels(wheel, tmp_path, python, glibc, numpy):
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, glibc + 1))]
    target = ["--python-version", python, "--only-binary", ":all:", *(f"--platform={p}_aarch64" for p in platforms)]
    wanted = [f"{wheel}[console,hardware,mqtt,osdp]", numpy]
    plan = json.loads(
        run("pip", "install", "--dry-run", "--quiet", "--report=-", "--target", tmp_path, *target, *wanted)
    )
    addresses = {each["metadata"]["name"]: each["download_info"]["url"] for each in plan["install"]}
    assert "aarch64" in addresses["onnxruntime"]
