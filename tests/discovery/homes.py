"""Small made-up homes: each sound has its own words and its own direction, over a shared hum."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from homehum.core.counts import WORDS
from worker.discovery.corpus import Corpus, Statement, Stream

FIRST_CELL = 180_000_000
DIFFUSE = 16


def stream(name, kind, counts):
    rows = csr_array(counts.astype(np.uint16))
    wide = csr_array((rows.data, rows.indices.astype(np.int64), rows.indptr), shape=(len(counts), WORDS))
    return Stream(name, kind, wide)


def hear(sounds, seed=0, first=FIRST_CELL, turned=0):
    """A corpus with one cell for each of these sounds' numbers. Sound 0 is the hum alone."""
    rng = np.random.default_rng(seed)
    voices = np.random.default_rng(0).dirichlet(np.full(400, 0.05), 12)
    loud = (rng.uniform(0.4, 0.9, len(sounds)) * (sounds > 0))[:, None]
    spectral = rng.multinomial(200, loud * voices[sounds] + (1 - loud) * voices[0])
    places = np.eye(DIFFUSE + 1)
    direction = rng.multinomial(200, loud * places[(3 * sounds + turned) % DIFFUSE] + (1 - loud) * places[-1])
    streams = stream("spectral", "spectral", spectral), stream("direction", "direction", direction)
    return Corpus(first + np.arange(len(sounds)), streams)


def with_echo(corpus, places, seed=0):
    """Add the ripple of each cell's place. Place 0 has none, and no other is twice quite the same."""
    rng, bins = np.random.default_rng(seed), 199
    ripples = np.random.default_rng(0).standard_normal((12, bins))[places] + rng.normal(
        0, 0.7, (len(places), bins)
    )
    is_clear = (np.abs(ripples) > 0.8) & (places > 0)[:, None]
    words = np.where(is_clear, 2 * np.arange(1, bins + 1) + (ripples > 0), 0)
    counts = np.array([np.bincount(row, minlength=400) for row in words])
    return replace(corpus, streams=(*corpus.streams, stream("echo", "echo", counts)))


def schedule(sounds=(0, 1, 2, 3, 4), rounds=6, length=15):
    rng = np.random.default_rng(1)
    return np.repeat(np.concatenate([rng.permutation(sounds) for _ in range(rounds)]), length)


def join(*parts):
    """One corpus from several that follow each other in time, whichever streams each has."""
    kinds = {s.name: s.kind for part in parts for s in part.streams}

    def dense(part, name):
        found = [s.counts for s in part.streams if s.name == name]
        rows = found[0] if found else csr_array((len(part.cells), 400))
        return csr_array((rows.data, rows.indices, rows.indptr), shape=(len(part.cells), 400)).toarray()

    streams = (stream(name, kind, np.vstack([dense(p, name) for p in parts])) for name, kind in kinds.items())
    return Corpus(np.concatenate([part.cells for part in parts]), tuple(streams))


def after_a_move(corpus):
    spectral, direction = corpus.streams
    return replace(corpus, streams=(spectral, replace(direction, name="direction, moved")))


def answer(corpus, truth, sound, label=None):
    """An answer about three cells of this sound, from the middle of different episodes."""
    cells = corpus.cells[truth == sound]
    return Statement(sound if label is None else label, cells[[7, 22, 37]])
