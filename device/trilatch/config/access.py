"""What a person must show."""

from typing import Annotated

from msgspec import Meta

from trilatch.config.section import Section
from trilatch.errors import InputError
from trilatch.recognition.rule import DEFAULT_RULE, AccessRule


class AccessSettings(Section, frozen=True):
    """What a person must show, unless they have a rule of their own."""

    rule: Annotated[
        tuple[str, ...],
        Meta(
            description="Any one of these combinations of face, fingerprint, voice and pin opens the door. "
            "One without a fingerprint needs a PIN."
        ),
    ] = tuple(DEFAULT_RULE.spelled())
    pin_when_sensor_down: Annotated[
        bool,
        Meta(
            description="Also accept a live face and a PIN while the fingerprint sensor is down. "
            "Someone who breaks the sensor then faces this rule."
        ),
    ] = False

    def __post_init__(self) -> None:
        try:
            AccessRule.parse(self.rule)
        except InputError as error:
            raise ValueError(f"rule: {error}") from error
