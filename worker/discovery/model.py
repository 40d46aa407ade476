"""Training: from a home's sample of cells to its clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from homehum.core.labels import QUIET
from homehum.core.recipes import Recipe
from worker.discovery import sensing
from worker.discovery.archive import pack, unpack
from worker.discovery.corpus import Cells, Corpus, Statement, locate, take
from worker.discovery.dmm import DMM, Mixture
from worker.discovery.embedding import Embedding, fit_embedding
from worker.discovery.geometry import blend, cluster_means, k_means, squared_distances
from worker.discovery.projection import Points, Projection
from worker.discovery.scorer import NO_CELL, Scorer
from worker.discovery.vocabulary import absence_words, choose_words, restrict
from worker.discovery.voting import majority_vote

if TYPE_CHECKING:
    from worker.discovery.labeller import Labeller

CELLS_PER_CLUSTER = 10  # the least on average; a question needs three typical examples
REFINING_SWEEPS = 8  # at most, after k-means; more recognise no more
FRESH_CLUSTERS = 0.1  # the share of clusters that a retraining draws anew, to make room for new sounds


@dataclass(frozen=True)
class Model:
    cells: Cells  # the whole sample
    rows: NDArray[np.int64]  # those of its cells that have usable words; the next three describe these
    stored_points: NDArray[np.float16]
    stray: Points
    clusters: NDArray[np.int64]  # numbered from 0, and none is empty
    embedding: Embedding
    scorer: Scorer | None  # only under a plain vote
    soundless: NDArray[np.bool_]  # for each of `rows`: it has only the words of sensors

    @cached_property
    def points(self) -> Points:
        return self.stored_points.astype(np.float32)

    @property
    def heard_cells(self) -> Cells:
        return self.cells[self.rows]

    @property
    def clusters_found(self) -> int:
        return int(self.clusters.max(initial=-1)) + 1

    def to_bytes(self) -> bytes:
        return pack(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Model:
        return unpack(data, cls, Embedding, Projection, Scorer, Mixture)


def train(
    corpus: Corpus,
    statements: Sequence[Statement],
    recipe: Recipe,
    *,
    previous: tuple[Model, Labeller] | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> Model:
    """Find the sample's clusters. No name is kept in the model: `teach` derives them all from statements.

    With `previous`, named clusters stay and the search starts from the others, so that names hold.
    """
    rng = np.random.default_rng(seed)
    weights = {**sensing.weights_in(corpus), **recipe.streams}
    embedding = fit_embedding(corpus, weights, rng)
    features = embedding.transform(corpus)
    rows = np.flatnonzero(features.heard)
    points, soundless = features.points[rows], ~sensing.has_sound(corpus)[rows]
    heard = corpus.cells, rows, points.astype(np.float16), features.stray[rows]
    if not len(rows):
        return Model(*heard, rows, embedding, None, soundless)
    progress(0.2)

    sample = corpus if features.heard.all() else take(corpus, rows)
    streams = [stream for stream in sample.streams if stream.name in embedding.names]
    quiet = np.zeros(len(rows), bool)
    for statement in statements:
        if recipe.drop_absence_words and statement.label == QUIET:
            quiet[locate(sample.cells, statement.cells)] = True
    words = tuple(choose_words(s.counts, recipe.tfr, absence_words(s.counts, quiet)) for s in streams)
    bags = [restrict(stream.counts, kept) for stream, kept in zip(streams, words, strict=True)]

    earlier = _earlier_clusters(sample, *previous) if previous else np.full(len(rows), -1)
    held = np.full(len(rows), -1)
    if recipe.plain_vote:
        fits = (earlier >= 0) & (earlier < recipe.clusters)
        start = np.where(fits, earlier, rng.integers(recipe.clusters, size=len(rows)))
    else:
        held = _held_clusters(sample.cells, *previous, recipe.clusters // 2) if previous else held
        if (held >= 0).all():
            return Model(*heard, np.unique(held, return_inverse=True)[1], embedding, None, soundless)
        free = blend(points[held < 0])
        clusters = min(recipe.clusters - len(np.unique(held[held >= 0])), -(-len(free) // CELLS_PER_CLUSTER))
        start = k_means(free, clusters, _kept_centres(free, earlier[held < 0], clusters), rng)
        bags = [bag[held < 0] for bag in bags]
        for bag in bags:  # the frames of one steady sound are no independent witnesses
            bag.data = np.rint(np.sqrt(bag.data)).astype(np.int32)
    progress(0.4)

    most, sweeps = recipe.sweeps if recipe.plain_vote else min(recipe.sweeps, REFINING_SWEEPS), count(1)
    dmm = DMM(
        recipe.clusters if recipe.plain_vote else int(start.max()) + 1,
        alpha=recipe.alpha,
        beta=recipe.beta,
        weights=[weights[stream.kind] for stream in streams],
        stickiness=recipe.stickiness,
        max_iter=most,
        random_state=seed,
    ).fit(
        bags,
        cells=sample.cells[held < 0],
        start=start,
        on_sweep=lambda _: progress(0.4 + 0.6 * next(sweeps) / most),
    )
    numbers = held + dmm.n_components
    numbers[held < 0] = dmm.labels_
    found, labels = np.unique(numbers, return_inverse=True)
    scorer = None
    if recipe.plain_vote:
        heirs = earlier >= 0
        sources = _name_sources(*previous, statements)[earlier[heirs]] if previous else earlier[heirs]
        inherited = majority_vote(labels[heirs], sources, len(found))
        scorer = Scorer(tuple(stream.name for stream in streams), words, dmm.mixture_.keep(found), inherited)
    return Model(*heard, labels, embedding, scorer, soundless)


def _earlier_clusters(sample: Corpus, model: Model, labeller: Labeller) -> NDArray[np.int64]:
    """Each cell's cluster under the earlier model; −1 for a sound that it did not know."""
    clusters = labeller.clusters_of(sample)
    clusters[locate(sample.cells, model.heard_cells)] = model.clusters[
        locate(model.heard_cells, sample.cells)
    ]
    return clusters


def _held_clusters(cells: Cells, model: Model, labeller: Labeller, most: int) -> NDArray[np.int64]:
    """Each cell's earlier cluster where that has one of the latest names given, and else −1.

    These clusters stay as they are. A search that could merge one with its neighbour would carry its name
    to sounds that nobody heard, or lose it in a vote.
    """
    votes = labeller.votes
    latest_first = dict.fromkeys(votes.clusters[votes.labels >= QUIET][::-1].tolist())
    held = np.full(len(cells), -1)
    held[locate(cells, model.heard_cells)] = labeller.clusters[locate(model.heard_cells, cells)]
    return np.where(np.isin(held, list(latest_first)[:most]), held, -1)


def _name_sources(model: Model, labeller: Labeller, statements: Sequence[Statement]) -> Cells:
    """For each of the labeller's clusters, a cell of a statement that gave it its name, or NO_CELL."""
    voted = labeller.belief.voted
    sources = model.scorer.sources.copy() if model.scorer else np.full(len(voted), NO_CELL)
    for statement in statements:
        touched = labeller.clusters[locate(model.heard_cells, statement.cells)]
        sources[touched[voted[touched] == statement.label]] = statement.cells[:1]
    return sources


def _kept_centres(points: Points, earlier: NDArray[np.int64], clusters: int) -> Points:
    """The earlier clusters' centres, less those that would be missed least if room is needed."""
    placed = earlier >= 0
    _, numbers, sizes = np.unique(earlier[placed], return_inverse=True, return_counts=True)
    centres = cluster_means(points[placed], numbers, len(sizes))
    gaps = squared_distances(centres, centres)
    np.fill_diagonal(gaps, np.inf)
    kept = np.ones(len(sizes), bool)
    while kept.sum() > max(1, (1 - FRESH_CLUSTERS) * clusters):
        loss = np.where(kept, np.sqrt(sizes) * gaps[:, kept].min(axis=1), np.inf)
        kept[loss.argmin()] = False
    return centres[kept]
