"""The convolutions with which both codecs begin, rearranged to run fast on one processor core.

The stock ones spend most of their time moving memory and in the activation. Here the same weights run
on (time, channels) rows, a cache-sized chunk at a time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

CHUNK = 12_000  # samples at 24 kHz, a multiple of the early strides; their activations then stay in cache
EARLY_STAGES = 2  # later stages have large weights and few rows, so they run best in one piece
LARGE = 2**20  # weights; conv2d repacks them on every call, which for so many costs more than using them

_EVERY_BFLOAT16 = torch.arange(2**16).to(torch.uint16).view(torch.bfloat16)
_ELU_TABLE = functional.elu(_EVERY_BFLOAT16).view(torch.uint16).numpy()


class Convolution:
    """An ELU and then a causal convolution, on (time, channels) rows."""

    def __init__(self, layer: torch.nn.Conv1d, dtype: torch.dtype, reflect: bool = False) -> None:
        """Before the sound's start lies silence, or with `reflect` its mirror image."""
        self._reflect = reflect
        weight, (self._stride,) = layer.weight.detach().to(dtype), layer.stride
        self._bias = layer.bias.detach().to(dtype)
        self._overlap = layer.kernel_size[0] - self._stride
        self._is_large = weight.numel() > LARGE
        if self._is_large:  # (steps of one stride, inputs of a step, outputs)
            self._weight = weight.permute(2, 1, 0).reshape(-1, self._stride * layer.in_channels, len(weight))
            self._weight = self._weight.contiguous()
        else:
            self._weight = weight[:, :, None].contiguous(memory_format=torch.channels_last)

    def __call__(self, rows: Tensor, history: dict[Convolution, Tensor], activate: bool = True) -> Tensor:
        """`history` carries the end of each chunk's input over to the next chunk."""
        padded = rows.new_empty(self._overlap + len(rows), rows.shape[1])
        fresh = padded[self._overlap :]
        if activate:
            elu(rows, fresh)
        else:
            fresh.copy_(rows)
        padded[: self._overlap] = history.get(self, 0)
        if self._reflect and self not in history:
            mirrored = fresh[1 : self._overlap + 1].flip(0)
            padded[self._overlap - len(mirrored) : self._overlap] = mirrored
        history[self] = padded[len(rows) :].clone()
        if self._is_large:
            steps, count = padded.view(-1, self._weight.shape[1]), len(rows) // self._stride
            out = self._bias.repeat(count, 1)
            for offset, weight in enumerate(self._weight):
                out.addmm_(steps[offset : offset + count], weight)
            return out
        image = padded[None, None].permute(0, 3, 1, 2)
        return functional.conv2d(image, self._weight, self._bias, (1, self._stride))[0, :, 0].T.contiguous()


class Stage(NamedTuple):
    """A residual block, and then a convolution that shortens the sound."""

    narrow: Convolution
    widen: Convolution
    shortcut: Convolution | None
    shorten: Convolution


def run_stages(wave: Tensor, first: Convolution, stages: Sequence[Stage]) -> Tensor:
    """From (samples,) to (frames, channels)."""
    history: dict[Convolution, Tensor] = {}

    def through(some: Sequence[Stage], rows: Tensor) -> Tensor:
        for narrow, widen, shortcut, shorten in some:
            kept = shortcut(rows, history, activate=False) if shortcut else rows
            rows = shorten(widen(narrow(rows, history), history).add_(kept), history)
        return rows

    early = [
        through(stages[:EARLY_STAGES], first(chunk, history, activate=False))
        for chunk in wave[:, None].split(CHUNK)
    ]
    return through(stages[EARLY_STAGES:], torch.cat(early))


def elu(rows: Tensor, out: Tensor) -> None:
    """The same values as torch's, about five times as fast on a processor."""
    if not rows.is_cpu:
        out.copy_(functional.elu(rows))
    elif rows.dtype == torch.bfloat16:
        _look_up(_ELU_TABLE, _bits(rows), _bits(out))
    else:
        _elu(rows.view(-1).numpy(), out.view(-1).numpy())


def _bits(rows: Tensor) -> NDArray[np.uint16]:
    return rows.view(-1).view(torch.uint16).numpy()


@numba.njit(cache=True, nogil=True)
def _look_up(table: NDArray[np.uint16], keys: NDArray[np.uint16], out: NDArray[np.uint16]) -> None:
    for i in range(len(keys)):
        out[i] = table[keys[i]]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _elu(values: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """exp(x) − 1 from its series at x / 16, doubled four times. Unlike a call to exp, this vectorises."""
    f = np.float32
    for i in range(len(values)):
        x = max(min(values[i], f(0)), f(-16)) * f(1 / 16)
        less_one = x * (
            f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * (f(1 / 24) + x * (f(1 / 120) + x * f(1 / 720)))))
        )
        for _ in range(4):
            less_one *= less_one + f(2)
        out[i] = values[i] if values[i] > 0 else less_one
