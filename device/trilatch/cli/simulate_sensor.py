"""Serve a simulated fingerprint sensor with a finger on it. Prints its serial port, then serves until stopped."""

import argparse
import signal
from contextlib import closing
from pathlib import Path

from trilatch import media
from trilatch.simulation.fingerprint import MODELS, Fault, SimulatedSensor
from trilatch.traits import Trait


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=str.lower, choices=list(MODELS), default="r307")
    parser.add_argument("--image", type=Path, required=True, metavar="FILE", help="the print that it captures")
    parser.add_argument("--baud", type=int, choices=[9600, 19200, 38400, 57600, 115200], default=57600)
    parser.add_argument(
        "--fault",
        choices=[fault.value for fault in Fault],
        action="append",
        default=[],
        help="spoil one exchange; repeat it for more, which happen in order",
    )


def run(arguments: argparse.Namespace) -> int:
    finger = media.load(Trait.FINGERPRINT, arguments.image)
    signal.signal(signal.SIGTERM, lambda *_: None)
    with closing(SimulatedSensor(arguments.model, arguments.baud)) as sensor:
        sensor.finger = finger
        sensor.faults.extend(map(Fault, arguments.fault))
        print(sensor.port, flush=True)
        signal.pause()
    return 0
