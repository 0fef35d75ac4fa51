"""The camera, the microphone, the fingerprint sensor and the keypad."""

from typing import Annotated, Literal

from msgspec import Meta

from trilatch.config.door import Level, Pin, pin
from trilatch.config.section import Section

Pixels = Annotated[int, Meta(ge=120, le=1920, multiple_of=2)]


class CameraSettings(Section, frozen=True):
    """The camera."""

    kind: Annotated[
        Literal["ribbon", "usb", "none"], Meta(description='"ribbon" (a Raspberry Pi camera), "usb" or "none".')
    ] = "ribbon"
    device: Annotated[str, Meta(description="A USB camera's path. Those under /dev/v4l/by-id/ survive replugging.")] = (
        "/dev/video0"
    )
    width: Annotated[Pixels, Meta(description="Pixels across, before rotation.")] = 640
    height: Annotated[Pixels, Meta(description="Pixels down, before rotation.")] = 480
    rotation: Annotated[
        Literal[0, 90, 180, 270], Meta(description="Degrees clockwise that turn the picture upright.")
    ] = 0


class MicrophoneSettings(Section, frozen=True):
    """The microphone."""

    enabled: Annotated[bool, Meta(description="Set to false on a terminal that has none.")] = True
    device: Annotated[
        str | None, Meta(description="Part of its name. Left out, the first input is used.", examples=["USB"])
    ] = None
    gain: Annotated[
        float, Meta(ge=0.1, le=100, description="Multiplies the signal. I2S microphones are quiet: try 10.")
    ] = 1.0


class FingerprintSettings(Section, frozen=True):
    """An R307, AS608 or R503 fingerprint sensor."""

    enabled: Annotated[bool, Meta(description="Set to false on a terminal that has none.")] = True
    port: Annotated[
        str, Meta(description="The serial port: the header's, or a path under /dev/serial/by-id/ for an adapter.")
    ] = "/dev/ttyAMA0"
    baud: Annotated[
        Literal[9600, 19200, 38400, 57600, 115200],
        Meta(description="The speed that the sensor is asked to use. It is found at any speed."),
    ] = 115200
    password: Annotated[int, Meta(ge=0, le=0xFFFFFFFF, description="The sensor's own; 0 from the factory.")] = 0
    dpi: Annotated[
        Annotated[int, Meta(ge=250, le=1000)] | None,
        Meta(description="Only for a sensor whose resolution differs from its model's.", examples=[500]),
    ] = None
    touch_pin: Annotated[Pin | None, pin("The sensor's touch output. Left out, the sensor is polled.", 25)] = None
    touch_on: Annotated[Level, Meta(description='The level of that output under a finger: "high" or "low".')] = "low"


class KeypadSettings(Section, frozen=True):
    """A USB keypad for PINs."""

    device: Annotated[
        str | None,
        Meta(description="Its event device.", examples=["/dev/input/by-id/usb-Keypad-event-kbd"]),
    ] = None
