"""A door wired to simulated pins, on a clock that the test moves."""

from trilatch.config.door import DoorSettings
from trilatch.door.controller import TICK_SECONDS, Door
from trilatch.hardware.gpio import Gpio
from trilatch.simulation.gpio import SimulatedPins

RELAY, EXIT, CONTACT, FIRE, TAMPER = 17, 27, 22, 23, 24
WIRED = {
    "relay_pin": RELAY,
    "relay_on": "high",
    "exit_pin": EXIT,
    "contact_pin": CONTACT,
    "fire_pin": FIRE,
    "tamper_pin": TAMPER,
    "green_pin": 12,
    "red_pin": 13,
    "buzzer_pin": 16,
}


class Bench:
    def __init__(self, folder, grounded=(), **settings):
        self.now = 1000.0
        self.settings = DoorSettings(**WIRED | settings)
        self.pins = SimulatedPins(folder)
        self.pins.grounded |= {CONTACT, FIRE, TAMPER, *grounded}
        self.changes = []
        self.gpio = Gpio(self.pins)
        self.start()

    def start(self, lockdown=False):
        self.door = Door(
            self.settings, lambda: self.gpio, lambda _, after: self.changes.append(after), lockdown, lambda: self.now
        )

    def wait(self, seconds):
        for _ in range(round(seconds / TICK_SECONDS)):
            self.now += TICK_SECONDS
            self.door.tick()

    def set(self, pin, grounded, seconds=0.3):
        (self.pins.grounded.add if grounded else self.pins.grounded.discard)(pin)
        self.wait(seconds)

    def levels(self, pin):
        return [change.level for change in self.pins.history(pin)]

    def relay_levels(self):
        return self.levels(RELAY)

    @property
    def energized(self):
        return self.relay_levels()[-1] == (self.settings.relay_on == "high")
