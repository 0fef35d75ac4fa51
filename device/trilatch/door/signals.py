"""What the lights and the buzzer tell a person."""

from enum import StrEnum
from typing import NamedTuple

from trilatch.door.machine import DoorAlarm, DoorState

BEAT_SECONDS = 0.1


class Cue(StrEnum):
    READY = "ready"
    TOUCH = "touch the sensor"
    READING = "reading"
    AGAIN = "try again"
    SHOW_MORE = "look at the camera and speak"
    TYPE_PIN = "type your PIN"
    ENTER = "come in"
    REFUSED = "refused"
    WAIT = "wait"
    SHUT_DOOR = "shut the door"
    ALARM = "alarm"


class Pattern(NamedTuple):
    """One character a beat, "#" for on. Lights repeat; the buzzer plays once unless it `nags`."""

    green: str = "."
    red: str = "."
    buzzer: str = "."
    nags: bool = False

    def at(self, seconds: float) -> tuple[bool, bool, bool]:
        beat = int(seconds / BEAT_SECONDS)
        green, red, buzzer = (line[beat % len(line)] == "#" for line in (self.green, self.red, self.buzzer))
        return green, red, buzzer and (self.nags or beat < len(self.buzzer))


# The cues that go with speaking are silent, or the microphone would hear them.
PATTERNS = {
    Cue.READY: Pattern(),
    Cue.TOUCH: Pattern(green="#####....."),
    Cue.READING: Pattern(green="#."),
    Cue.AGAIN: Pattern(red="#.#......."),
    Cue.SHOW_MORE: Pattern(green="###...", red="...###"),
    Cue.TYPE_PIN: Pattern(green="###...", red="###...", buzzer="#"),
    Cue.ENTER: Pattern(green="#", buzzer="####"),
    Cue.REFUSED: Pattern(red="#", buzzer="###..###"),
    Cue.WAIT: Pattern(red="#####....."),
    Cue.SHUT_DOOR: Pattern(red="#.........", buzzer="#.........", nags=True),
    Cue.ALARM: Pattern(red="##..", buzzer="##..", nags=True),
}


def shown(door: DoorState, prompt: Cue) -> Cue:
    """The door's own news goes before whatever a visitor is being asked to do."""
    if door.release:
        return Cue.ENTER
    if door.alarms - {DoorAlarm.FIRE}:
        return Cue.ALARM
    if door.closing_due:
        return Cue.SHUT_DOOR
    return Cue.WAIT if door.lockdown and prompt is Cue.READY else prompt
