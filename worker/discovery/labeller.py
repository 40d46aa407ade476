"""From what people have said to a label for any cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from homehum.core.labels import UNNAMED
from worker.discovery.archive import pack, unpack
from worker.discovery.classifier import fit_slopes, log_chances
from worker.discovery.corpus import Cells, Corpus, Statement, locate
from worker.discovery.dmm import Mixture
from worker.discovery.embedding import Embedding, Features, neighbourhood_mean
from worker.discovery.geometry import Geometry
from worker.discovery.model import Model
from worker.discovery.projection import Points, Projection
from worker.discovery.scorer import Scorer
from worker.discovery.smoothing import smooth
from worker.discovery.splitting import Votes, cast_votes, split_clusters
from worker.discovery.spreading import Belief, keep_names, spread_names

CHANGE_NATS = 2.2  # the cost of a change of label; low, so that an activity of half a minute survives
INFERRED_WEIGHT = 0.45  # of a cell whose cluster has no vote, against one whose cluster has
LESSONS = 2  # the first from the clusters' names, each further one from the smoothed labels of the last
LESSON_CELLS = 4000  # bounds the time that an answer takes
LIFT = 6.0  # how far a name that is seldom certain is favoured; brief activities lose their edges otherwise
STRANGE = 2.3  # squared distance from the nearest cluster, in widths, at which a sound is unlike any
STRANGE_IN_OWN = 1.6  # the same in the cluster's own width, for one that is far wider than the rest
MISSING_SLACK = 0.5  # of the spread in the streams that a cell lacks; a guess at them lies off every centre
STRAY = 0.3  # the same for a stray echo; 9 in 10 known cells have less, and a new television about 1
# The log-odds that a cell's sound is new, fitted on simulated homes with each activity left out in turn.
NEW_BASE = 1.1
NEW_PER_GAP = 2.7  # for each unit of log(its gap to the nearest cluster, in widths, + 0.1)
NEW_PER_RIVALS = 1.0  # for each unit of log(the chance that it alone gives the other labels + 0.01)
NEW_NATS = 3.0  # the most evidence that one cell can give, for or against
SURELY_NEW = 1.5  # the strangeness that gives that much, however briefly the sound lasts
# The log-odds that a label is right, fitted on simulated homes after 5 to 30 answers.
RIGHT_BASE = -5.6
RIGHT_PER_RIVALS = -0.75  # for each unit of log(the other labels' chance + 0.01)
RIGHT_PER_VARIANCE = -1.6  # for each unit of log(the cluster's variance + 0.02)
RIGHT_PER_RISK = -2.0  # for each unit of the chance that the cluster's name rests on a wrong vote
RIGHT_PER_NEW = -0.5  # for each nat of evidence that the sound is new
SURE_ODDS = 2.5  # the labels above it are right about 97 times in 100


@dataclass(frozen=True)
class Labels:
    labels: NDArray[np.int64]  # an activity, QUIET or UNNAMED
    sure: NDArray[np.bool_]
    commonness: NDArray[np.float64]  # the sample's share in the cell's cluster; 0 for a sound unlike any


@dataclass(frozen=True)
class Labeller:
    embedding: Embedding
    scorer: Scorer | None  # only under a plain vote, which has no use for the slopes and the lift
    geometry: Geometry
    clusters: NDArray[np.int16]  # of the model's heard cells, after the splits that statements made
    votes: Votes
    belief: Belief
    slopes: Points
    lift: Points  # (names,)

    def label(self, corpus: Corpus) -> Labels:
        features, cells = self.embedding.transform(corpus), corpus.cells
        if not (features.heard.any() and len(self.clusters)):
            return Labels(np.full(len(cells), UNNAMED), np.zeros(len(cells), bool), np.zeros(len(cells)))
        clusters, strangeness = _place(corpus, features, self.geometry, self.scorer)
        shares = self.geometry.sizes / self.geometry.sizes.sum()
        commonness = np.where(strangeness > 1, 0, shares[clusters])
        belief = self.belief
        if self.scorer or not len(belief.labels):
            labels = np.where(features.heard, belief.voted[clusters], UNNAMED)
            return Labels(labels, labels != UNNAMED, commonness)

        scores = log_chances(features.points, self.slopes)
        might_be_known = belief.known[clusters] & (strangeness < SURELY_NEW)
        new = np.where(might_be_known, self._newness(features, cells, scores), NEW_NATS)
        named = smooth(np.outer(new, np.array([0, 1], np.float32)), cells, _transitions(2))[:, 0] > 0.5
        chances = _chances(scores, cells)
        best = (chances * self.lift).argmax(axis=1)

        # Averaged over the neighbours, or sureness would flicker with the nearest cluster.
        doubts = np.column_stack([belief.variance[clusters], belief.risk[clusters], new, strangeness])
        variance, risk, newness, strange = neighbourhood_mean(doubts, cells, features.heard).T
        odds = RIGHT_BASE + RIGHT_PER_RIVALS * np.log(1.01 - chances[np.arange(len(cells)), best])
        odds += RIGHT_PER_VARIANCE * np.log(variance + 0.02) + RIGHT_PER_RISK * risk + RIGHT_PER_NEW * newness
        sure = named & features.heard & (odds > SURE_ODDS) & (strange < 1)
        reached = neighbourhood_mean(np.ones((len(cells), 1), np.float32), cells, features.heard)[:, 0] > 0
        return Labels(np.where(named & reached, belief.labels[best], UNNAMED), sure, commonness)

    def _newness(self, features: Features, cells: Cells, scores: Points) -> Points:
        """In nats. A new activity may be made of known sounds, so it is judged by their mix over a minute."""
        own, around = np.hsplit(features.points, 2)
        gaps = self.geometry.gaps(own, neighbourhood_mean(around, cells, features.heard))
        gaps /= self.geometry.width + MISSING_SLACK * features.missing
        rivals = 1 - 1 / np.exp(scores).sum(axis=1)
        odds = NEW_BASE + NEW_PER_GAP * np.log(gaps + 0.1) + NEW_PER_RIVALS * np.log(rivals + 0.01)
        return odds.clip(-NEW_NATS, NEW_NATS)

    def clusters_of(self, corpus: Corpus) -> NDArray[np.int64]:
        """Each cell's cluster, or −1 for a sound unlike any."""
        if not len(self.clusters):
            return np.full(len(corpus.cells), -1)
        clusters, strangeness = _place(corpus, self.embedding.transform(corpus), self.geometry, self.scorer)
        return np.where(strangeness > 1, -1, clusters)

    def to_bytes(self) -> bytes:
        return pack(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Labeller:
        return unpack(data, cls, Embedding, Projection, Scorer, Mixture, Geometry, Votes, Belief)


def teach(model: Model, statements: Sequence[Statement], recent: Corpus) -> Labeller:
    """`recent` holds the stated cells that are not in the model's sample, with those around them."""
    cells, points, stray, clusters = _with_recent(model, statements, recent)
    if not model.scorer:
        clusters = split_clusters(cells, points, clusters, statements)
    geometry, votes = Geometry.of(points, stray, clusters), cast_votes(cells, points, clusters, statements)
    belief = (
        keep_names(votes, model.scorer.inherited(statements))
        if model.scorer
        else spread_names(geometry.likeness(), votes)
    )
    slopes, lift = np.zeros((0, 0), np.float32), np.zeros(0, np.float32)
    if len(belief.labels) and not model.scorer:
        slopes, lift = _learn(cells, points, clusters, belief)
    sampled = clusters[locate(cells, model.heard_cells)].astype(np.int16)
    return Labeller(model.embedding, model.scorer, geometry, sampled, votes, belief, slopes, lift)


def _place(
    corpus: Corpus, features: Features, geometry: Geometry, scorer: Scorer | None
) -> tuple[NDArray[np.int64], Points]:
    """Each cell's cluster, and its strangeness, which is over 1 for a sound unlike any."""
    clusters, distances = geometry.nearest(features.points)
    limit = np.maximum(STRANGE * geometry.width, STRANGE_IN_OWN * geometry.widths[clusters])
    strangeness = np.maximum(
        distances / (limit + MISSING_SLACK * features.missing),
        features.stray / geometry.strays[clusters].clip(STRAY),
    )
    return scorer.assign(corpus) if scorer else clusters, strangeness


def _with_recent(
    model: Model, statements: Sequence[Statement], recent: Corpus
) -> tuple[Cells, Points, Points, NDArray[np.int64]]:
    """The sample's heard cells and the recent ones that were stated: their points, strays and clusters."""
    if not (statements and len(recent.cells) and len(model.rows)):
        return model.heard_cells, model.points, model.stray, model.clusters
    features = model.embedding.transform(recent)
    stated = np.isin(recent.cells, np.concatenate([statement.cells for statement in statements]))
    new = features.heard & stated & ~np.isin(recent.cells, model.cells)
    geometry = Geometry.of(model.points, model.stray, model.clusters)
    clusters, strangeness = _place(recent, features, geometry, model.scorer)
    for number, statement in enumerate([] if model.scorer else statements, model.clusters_found):
        rows = locate(recent.cells, statement.cells)
        if 2 * np.sum(strangeness[rows] > 1) > len(rows):  # a new sound is a cluster of its own
            clusters[rows] = number
    cells = np.concatenate([model.heard_cells, recent.cells[new]])
    order = np.argsort(cells)
    points = np.vstack([model.points, features.points[new]])
    stray = np.append(model.stray, features.stray[new])
    _, clusters = np.unique(np.concatenate([model.clusters, clusters[new]]), return_inverse=True)
    return cells[order], points[order], stray[order], clusters[order]


def _learn(
    cells: Cells, points: Points, clusters: NDArray[np.int64], belief: Belief
) -> tuple[Points, Points]:
    """The classifier's slopes, and each name's lift."""
    inferred = INFERRED_WEIGHT * belief.support.max(axis=1).clip(0, 1) ** 2 * belief.known
    trust = np.where(belief.voted != UNNAMED, 1, inferred).astype(np.float32)[clusters]
    targets, weights = belief.chances.astype(np.float32)[clusters], trust
    for _ in range(LESSONS):
        # Each name weighs the same in all, so a meal counts as much as an evening's television.
        rows, repeats = _draw(weights * (targets @ (1 / (weights @ targets + 1))))
        slopes = fit_slopes(points[rows], targets[rows], repeats)
        chances = _chances(log_chances(points, slopes), cells)
        targets = np.square(chances)
        targets /= targets.sum(axis=1, keepdims=True)
        weights = trust * chances.max(axis=1) ** 4
    certainty = (trust @ np.square(chances) + 1) / (trust @ chances + 1)
    return slopes, certainty.clip(0.5) ** -LIFT


def _draw(weights: NDArray[np.floating]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """At most LESSON_CELLS rows, with weights under which they stand for all."""
    if len(weights) <= LESSON_CELLS:
        return np.arange(len(weights)), weights.astype(np.float32)
    running = weights.cumsum(dtype=np.float64)
    marks = (np.arange(LESSON_CELLS) + 0.5) / LESSON_CELLS * running[-1]
    rows, repeats = np.unique(np.searchsorted(running, marks), return_counts=True)
    return rows, repeats.astype(np.float32)


def _chances(scores: Points, cells: Cells) -> Points:
    return smooth(scores, cells, _transitions(scores.shape[1]))


def _transitions(labels: int) -> Points:
    return np.exp(CHANGE_NATS * (np.eye(labels, dtype=np.float32) - 1))
