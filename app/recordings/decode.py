"""From an audio file to 10 s pieces at 16 kHz, one piece in memory at a time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from app import clock
from app.errors import Refusal, TooLarge
from app.language import _
from app.recordings import headers
from homehum.core.arrays import Array, ArrayError
from homehum.core.sound import RATE, SEGMENT_SAMPLES, Audio

MAX_LENGTH = 48 * clock.HOUR
MAX_CHANNELS = 32
RATES = range(4_000, 768_001)  # samples a second
# Samples for each byte of a file. A dead microphone's silence, as FLAC or Vorbis, stays under this.
MAX_EXPANSION = 4_096
MAX_GAPS = 1_000  # each ends a segment, so a small file could otherwise make a great many
SURVEY_AFTER = 5_000_000  # samples. A file with more is measured before the rest of it is decoded
SLACK_S = 0.5  # codecs' padding and rounded timestamps stay under this; more is missing sound
PER_MS = RATE // 1000

_OPTIONS = {
    # Containers that hold sound themselves. A playlist could make FFmpeg open other files or URLs.
    "format_whitelist": "wav,w64,aiff,caf,flac,mp3,aac,amr,mov,ogg,matroska",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # or FFmpeg spends 50 ms searching a WAV’s samples for a hidden codec
}
_NO_PICTURES = {"max_pixels": "1"}  # opening a file decodes its cover, which can be huge in a few bytes
_WAV_PACKET = 2**14  # bytes; larger ones are read faster, but FFmpeg searches all of the first


class Decoder:
    def __init__(self, file: _File, container: InputContainer, array: Array, cut_off: bool) -> None:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise Refusal(_("The file has no sound track that homehum can read."))
        self._file, self._container, self._stream = file, container, container.streams.audio[0]
        self.metadata = {
            key.lower(): text for key, text in (self._stream.metadata | container.metadata).items()
        }
        self.cut_off = cut_off  # final once `pieces` has run out
        codec = self._stream.codec_context
        self._channels = codec.layout.nb_channels
        if not 1 <= self._channels <= MAX_CHANNELS or codec.sample_rate not in RATES:
            raise Refusal(
                _(
                    "The file has %(channels)d channels at %(rate)d Hz. "
                    "homehum reads 1 to %(most)d channels at 4 to 768 kHz.",
                    channels=self._channels,
                    rate=codec.sample_rate,
                    most=MAX_CHANNELS,
                )
            )
        try:
            self._picked = array.pick_channels(self._channels)
        except ArrayError as error:
            raise Refusal(_(error.message, **error.values)) from None
        # A length that was guessed from the bit rate says nothing; a video may outlast its sound.
        stated = container.duration_estimation_method != "bitrate" or container.format.name == "wav"
        self._stated_s = (
            (container.duration or 0) / av.time_base if stated and not container.streams.video else 0
        )
        _check_length(self._stated_s * 1000)

    def pieces(self) -> Iterator[tuple[int, Audio]]:
        """Each piece with its offset in milliseconds. One ends early at the file's end or at a gap in it."""
        start, held, reached = 0, np.zeros((0, self._channels), np.float32), 0
        for offset, block in self._blocks():
            if offset != start + len(held):
                yield from self._piece(start, held)
                start, held = offset, held[:0]
            held = np.concatenate([held, block]) if len(held) else block
            while len(held) >= SEGMENT_SAMPLES:
                yield from self._piece(start, held[:SEGMENT_SAMPLES])
                start, held = start + SEGMENT_SAMPLES, held[SEGMENT_SAMPLES:]
            reached = start + len(held)
            _check_length(reached / PER_MS)
        yield from self._piece(start, held)
        self.cut_off |= reached / RATE < self._stated_s - SLACK_S

    def _piece(self, start: int, samples: Audio) -> Iterator[tuple[int, Audio]]:
        if len(samples) >= PER_MS:
            picked = samples.mean(axis=1, keepdims=True) if self._picked is None else samples[:, self._picked]
            audio = np.ascontiguousarray(picked.T)
            if not -1 <= audio.min() <= audio.max() <= 1:  # floats can pass full scale, or be NaN
                audio = np.nan_to_num(audio).clip(-1, 1)
            yield start // PER_MS, audio

    def _blocks(self) -> Iterator[tuple[int, Audio]]:
        """(offset in samples, (samples, channels)), following the file's own clock across gaps."""
        resampler, setup = _resampler(), None
        origin, position, due_s, gaps = None, 0, 0.0, 0

        def drain(frame: av.AudioFrame | None) -> Iterator[tuple[int, Audio]]:
            nonlocal position
            for block in resampler.resample(frame):
                yield position, np.asarray(block.to_ndarray(), np.float32).reshape(-1, self._channels)
                position += block.samples

        for frame in self._frames():
            if origin is None:
                origin = frame.time or 0.0
            at_s = due_s if frame.time is None else frame.time - origin
            current = (frame.sample_rate, frame.format.name, frame.layout.name)
            if at_s > due_s + SLACK_S or current != (setup or current):
                if (gaps := gaps + 1) > MAX_GAPS:
                    raise TooLarge(_("The recording has more than %(limit)d gaps. Split it.", limit=MAX_GAPS))
                yield from drain(None)
                resampler, due_s = _resampler(), max(at_s, due_s)
                position = max(position, round(due_s * RATE))
            setup, due_s = current, due_s + frame.samples / frame.sample_rate
            frame.pts = None
            yield from drain(frame)
        yield from drain(None)

    def _frames(self) -> Iterator[av.AudioFrame]:
        samples, surveyed = 0, self._stream.codec_context.name.startswith("pcm_")  # which cannot expand
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:  # one damaged packet: what follows it may be sound
                    self.cut_off = True
                    continue
                for frame in frames:
                    self._check_expansion(samples := samples + frame.samples * frame.layout.nb_channels)
                    if frame.layout.nb_channels == self._channels and frame.sample_rate in RATES:
                        yield frame
                    else:
                        self.cut_off = True
                if samples > SURVEY_AFTER and not surveyed:
                    self._survey()
                    surveyed = True
        except av.FFmpegError:
            self.cut_off = True

    def _survey(self) -> None:
        """Add up the packets' lengths, which is far quicker than decoding them. A header may lie."""
        ticks, a_second = 0, self._stream.codec_context.sample_rate * self._channels
        with self._file.open() as again, suppress(av.FFmpegError):
            stream = again.streams.audio[0]
            tick_s = float(stream.time_base or 0)
            for packet in again.demux(stream):
                ticks += packet.duration or 0
                _check_length(ticks * tick_s * 1000)
                self._check_expansion(ticks * tick_s * a_second)

    def _check_expansion(self, samples: float) -> None:
        if samples > max(SURVEY_AFTER, MAX_EXPANSION * self._file.size):
            raise TooLarge(
                _(
                    "The file holds more than %(limit)d samples for each of its bytes, as no recording does.",
                    limit=MAX_EXPANSION,
                )
            )


@contextmanager
def decoding(file: BinaryIO, array: Array) -> Iterator[Decoder]:
    size = file.seek(0, io.SEEK_END)
    if not size:
        raise Refusal(_("The file is empty."))
    if headers.mp4_packets(file, size) > size:
        raise Refusal(_("The file is damaged: its index lists more packets than it has bytes."))
    runs_on = headers.wav_runs_past_its_header(file, size)
    cut_off = runs_on or headers.wav_ends_early(file, size) or headers.ogg_ends_early(file, size)
    wav = {"max_size": str(_WAV_PACKET), "ignore_length": str(int(runs_on))}
    options = _OPTIONS | (wav if headers.read_at(file, 8, 4) == b"WAVE" else {})
    source = _File(file, size, options)
    with source.open() as container:
        yield Decoder(source, container, array, cut_off)


class _File(NamedTuple):
    content: BinaryIO
    size: int
    options: dict[str, str]

    def open(self) -> InputContainer:
        try:
            return av.open(_Reader(self), "r", options=_NO_PICTURES, container_options=self.options)
        except av.FFmpegError, OSError, ValueError:
            raise Refusal(
                _(
                    "The file is not audio, or is too damaged to read. "
                    "homehum reads WAV, FLAC, MP3, M4A, Ogg, WebM, CAF and 3GP."
                )
            ) from None


class _Reader:
    """Shows FFmpeg a file's content without its name, from a position of its own."""

    def __init__(self, file: _File) -> None:
        self._file, self._position = file, 0

    def read(self, size: int) -> bytes:
        if self._position >= self._file.size:  # a damaged file can send it anywhere
            return b""
        content = headers.read_at(self._file.content, self._position, size)
        self._position += len(content)
        return content

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int) -> int:
        position = (
            offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._file.size}[whence]
        )
        if position < 0:
            return -1
        self._position = position
        return position


def _resampler() -> av.AudioResampler:
    return av.AudioResampler("flt", rate=RATE, frame_size=SEGMENT_SAMPLES, threads=1)


def _check_length(ms: float) -> None:
    if ms > MAX_LENGTH:
        raise TooLarge(
            _("The recording is longer than %(hours)d hours. Split it.", hours=MAX_LENGTH // clock.HOUR)
        )
