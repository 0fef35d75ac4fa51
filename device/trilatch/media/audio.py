"""Speech, from the recordings that phones and computers make."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import soxr
from av.container import InputContainer

from trilatch.errors import InputError
from trilatch.media.files import check_file
from trilatch.traits import SAMPLE_RATE, Array, Sample

# Only formats that hold their own sound. A playlist would have FFmpeg open other files and addresses.
CONTAINERS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,w64,wav"
LONGEST = 120  # seconds
RATES = (4_000, 384_000)  # hertz
PIECE = 1 << 16  # samples; handling a codec's own small frames one by one takes as long as decoding them
CANCELLED = 0.1  # the mix's share of the first channel's amplitude, below which the channels are in opposite phase
UNSCALED = 2.0  # lossy codecs overshoot 1 a little; a float file beyond this was written on another scale


def check_speech(path: Path) -> None:
    """Raises for what the file's header gives away, at a fraction of the cost of decoding it."""
    with _opened(path):
        pass


def load_speech(path: Path) -> Sample:
    (mix, first), rate = _decode(path)
    if not np.isfinite(mix).all():
        raise InputError(f"{path}: damaged, as some of its values are not numbers")
    mono = first if np.abs(mix).max() < CANCELLED * np.abs(first).max() else mix
    if (peak := np.abs(mono).max()) > UNSCALED:
        mono = mono / peak
    return np.asarray(soxr.resample(mono, rate, SAMPLE_RATE))


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    check_file(path)
    try:
        with av.open(path.absolute(), options={"format_whitelist": CONTAINERS}) as container:
            if not container.streams.audio:
                raise InputError(f"{path}: holds no sound")
            yield container
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{path}: damaged, or not a recording in a format such as WAV, MP3, M4A or Ogg") from error


def _decode(path: Path) -> tuple[Array, int]:
    """The mean of the channels and the first channel, and their rate."""
    with _opened(path) as container:
        floats = av.AudioResampler(format="flt", frame_size=PIECE)
        pieces: list[Array] = []
        length = rate = 0
        for frame in container.decode(audio=0):
            rate, length = frame.sample_rate, length + frame.samples
            if not RATES[0] <= rate <= RATES[1]:
                raise InputError(f"{path}: its rate of {rate} Hz is outside {RATES[0]} to {RATES[1]}")
            if length > LONGEST * rate:
                raise InputError(f"{path}: longer than the limit of {LONGEST} seconds; a few seconds of speech will do")
            pieces += map(_mix_and_first, floats.resample(frame))
        if not length:
            raise InputError(f"{path}: holds no sound")
        pieces += map(_mix_and_first, floats.resample(None))
    return np.concatenate(pieces, axis=1), rate


def _mix_and_first(frame: av.AudioFrame) -> Array:
    channels = frame.to_ndarray().reshape(frame.samples, -1).T
    return np.stack([channels.mean(axis=0), channels[0]])
