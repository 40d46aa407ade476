"""One stream's bags as points: damped shares of its words, along the directions in which they vary most."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from worker.discovery.corpus import Stream
from worker.discovery.vocabulary import Words, choose_words, restrict

POWER = 0.25  # of a word's share of its bag; that a clink occurred says more than how long a hum lasted
MOST_WORDS = 2048  # rarer words are too few to place
STREAM_AXES = 40  # more recognise no more
FIT_ROWS = 4000  # cells that the axes are found from; more change them little
SHORT_BAG = 0.25  # of a stream's usual length; a shorter bag is too noisy to stand for its cell
WEAK_MATCH = 0.01  # of the strongest; a direction in which two streams match less than this fades out

Points = NDArray[np.float32]


@dataclass(frozen=True)
class Projection:
    name: str  # the stream's
    words: Words
    least_length: float
    axes: NDArray[np.float16]  # (words, axes), orthogonal and of one length
    centre: Points
    mean: NDArray[np.float16]  # (words,) of the sample's damped bags

    @property
    def size(self) -> int:
        return len(self.centre) + 1

    def apply(self, counts: csr_array) -> tuple[Points, NDArray[np.bool_]]:
        """The points, with the share of unknown words as their last coordinate, and which bags are usable."""
        lengths, known = counts.sum(axis=1).astype(np.float32), restrict(counts, self.words)
        unknown = 1 - known.sum(axis=1).astype(np.float32) / lengths.clip(1)
        points = _damp(known, lengths) @ self.axes.astype(np.float32) - self.centre
        usable = lengths >= self.least_length
        return np.column_stack([points, unknown]) * usable[:, None], usable

    def remainders(self, counts: csr_array) -> tuple[Points, NDArray[np.bool_]]:
        """(bags, words): what the axes do not hold of each bag; and which bags are usable."""
        lengths = counts.sum(axis=1).astype(np.float32)
        bags = _damp(restrict(counts, self.words), lengths).toarray() - self.mean.astype(np.float32)
        return bags - bags @ self._basis @ self._basis.T, lengths >= self.least_length

    @cached_property
    def _basis(self) -> Points:
        return np.linalg.qr(self.axes.astype(np.float32))[0]


def fit_projection(stream: Stream, spread: float, rng: np.random.Generator) -> Projection:
    """Its points' mean squared length is `spread`."""
    _, words, least, bags = _sample(stream, rng)
    mean = bags.mean(axis=0)
    bags -= mean
    axes = rng.standard_normal((len(words), STREAM_AXES), np.float32)
    for _ in range(4):  # subspace iteration; the axes need not be sorted or exact
        axes = np.linalg.qr(bags.T @ (bags @ axes))[0]
    variance = np.square(bags @ axes).sum(axis=1).mean()
    stored = (axes * np.sqrt(spread / max(variance, 1e-3))).astype(np.float16)
    return Projection(
        stream.name, words, least, stored, mean @ stored.astype(np.float32), mean.astype(np.float16)
    )


def align_projection(stream: Stream, onto: Projection, guess: Points, rng: np.random.Generator) -> Projection:
    """Turn a stream's words into another's space, given a guess at where each of its cells would lie there.

    A rotation keeps sounds as far apart as they are, where a regression would blur them as the guess does.
    """
    rows, words, least, bags = _sample(stream, rng)
    mean, wanted = bags.mean(axis=0), guess[rows, :-1]
    left, match, right = np.linalg.svd((bags - mean).T @ wanted, full_matrices=False)
    rotation = left * (match / (match + WEAK_MATCH * match[0] + 1e-9)) @ right
    stored = (rotation * np.linalg.norm(onto.axes.astype(np.float32), axis=0).max()).astype(np.float16)
    centre = mean @ stored.astype(np.float32) - wanted.mean(axis=0)
    return Projection(stream.name, words, least, stored, centre, mean.astype(np.float16))


def _sample(stream: Stream, rng: np.random.Generator) -> tuple[NDArray[np.int64], Words, float, Points]:
    """Some usable rows, their commonest words, the least usable length, and the rows' damped bags."""
    lengths = stream.counts.sum(axis=1).astype(np.float32)
    least = SHORT_BAG * float(np.median(lengths[lengths > 0]))
    rows = np.sort(rng.permutation(np.flatnonzero(lengths >= least))[:FIT_ROWS])
    counts = stream.counts[rows]
    words = choose_words(counts, most=MOST_WORDS)
    return rows, words, least, _damp(restrict(counts, words), lengths[rows]).toarray()


def _damp(counts: csr_array, lengths: NDArray[np.float32]) -> csr_array:
    shares = counts.data.astype(np.float32) / np.repeat(lengths, np.diff(counts.indptr))
    return csr_array((shares**POWER, counts.indices, counts.indptr), shape=counts.shape)
