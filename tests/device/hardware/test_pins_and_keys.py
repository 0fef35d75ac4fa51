import ast
import importlib.util
import inspect
from pathlib import Path

import pytest

from tests.support.needs import need
from trilatch.hardware import HardwareError
from trilatch.hardware.gpio import Gpio
from trilatch.hardware.keypad import keys
from trilatch.simulation.gpio import SimulatedPins
from trilatch.simulation.keypad import SimulatedKeypad


def test_the_pins_stand_in_has_lgpio_s_signatures():
    found = importlib.util.find_spec("lgpio")  # importing it would start a thread and leave a pipe here
    need(found, "needs lgpio's source: pip install lgpio")
    source = Path(found.origin).read_text()
    theirs = {node.name: node.args.args for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    ours = {name: member for name, member in vars(SimulatedPins).items() if name.startswith("gpio")}
    assert len(ours) == 7
    for name, member in ours.items():
        assert list(inspect.signature(member).parameters)[1:] == [argument.arg for argument in theirs[name]]
    assert f"SET_PULL_UP = {SimulatedPins.SET_PULL_UP}\n" in source


def test_a_pin_in_use_is_named(tmp_path):
    gpio = Gpio(SimulatedPins(tmp_path))
    gpio.output(17)
    with pytest.raises(HardwareError, match="GPIO 17: GPIO busy"):
        gpio.input(17, active_high=False)


def test_keys_count_once_each_and_unplugging_is_reported(tmp_path):
    keypad = SimulatedKeypad(tmp_path / "keypad")
    pressed = keys(str(keypad.path))
    assert next(pressed) == ""
    keypad.type("0123456789\b\n")
    keypad.close()
    typed = []
    with pytest.raises(HardwareError, match="unplugged"):
        typed.extend(pressed)
    assert "".join(typed) == "0123456789\b\n"
    with pytest.raises(HardwareError, match="No such file"):
        next(keys(str(keypad.path)))
