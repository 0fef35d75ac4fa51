"""The lock, its inputs and its lights. Pins are BCM GPIO numbers, and each is off until it is given one."""

from collections import Counter
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from trilatch.config.section import Section


def pin(description: str, example: int) -> Meta:
    return Meta(description=description, examples=[example])


Pin = Annotated[int, Meta(ge=0, le=27)]
Level = Literal["high", "low"]


class DoorSettings(Section, frozen=True):
    """The lock and what is wired beside it. Pins are BCM GPIO numbers; one that is left out is not used."""

    relay_pin: Annotated[Pin | None, pin("The relay. An energized relay means unlocked.", 17)] = None
    relay_on: Annotated[
        Level | None, Meta(description='The level that energizes the relay: "high" or "low".', examples=["high"])
    ] = None
    unlock_seconds: Annotated[float, Meta(ge=0.1, le=60, description="How long the lock stays released.")] = 5.0
    exit_pin: Annotated[Pin | None, pin("The exit button: normally open, to ground.", 27)] = None
    exit_unlocks: Annotated[
        bool, Meta(description="If false, the exit button only keeps the forced-open alarm quiet.")
    ] = True
    contact_pin: Annotated[Pin | None, pin("The door contact: closed to ground while the door is shut.", 22)] = None
    forced_open_alarm: Annotated[
        bool, Meta(description="Set to false where people leave by a handle that has no exit switch.")
    ] = True
    held_open_seconds: Annotated[
        float, Meta(ge=1, le=86_400, description="How long the door may stand open before the alarm.")
    ] = 30.0
    fire_pin: Annotated[Pin | None, pin("The fire panel: normally closed, to ground. Opening it unlocks.", 23)] = None
    tamper_pin: Annotated[Pin | None, pin("The case switch: closed to ground while the case is shut.", 24)] = None
    green_pin: Annotated[Pin | None, pin("A green light, lit by a high level.", 12)] = None
    red_pin: Annotated[Pin | None, pin("A red light, lit by a high level.", 13)] = None
    buzzer_pin: Annotated[Pin | None, pin("An active buzzer, sounded by a high level.", 16)] = None

    def __post_init__(self) -> None:
        # A guessed polarity would hold half of all doors open.
        if self.relay_pin is not None and self.relay_on is None:
            raise ValueError('relay_pin needs relay_on, "high" or "low": the level that energizes your relay')
        for number, uses in Counter(self.pins().values()).items():
            if uses > 1:
                keys = " and ".join(key for key, value in self.pins().items() if value == number)
                raise ValueError(f"{keys} are both GPIO {number}")

    def pins(self) -> dict[str, int]:
        fields = msgspec.structs.asdict(self)
        return {key: value for key, value in fields.items() if key.endswith("_pin") and value is not None}
