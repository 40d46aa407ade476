"""Which sounds to ask about, and with which examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from homehum.core.labels import MIXED, NOT_SURE, UNNAMED
from homehum.core.sound import SEGMENT_MS
from worker.discovery.corpus import Cells, Statement, locate
from worker.discovery.labeller import Labeller
from worker.discovery.model import Model
from worker.discovery.projection import Points
from worker.discovery.spreading import NOISE, condition

EXAMPLES = 3
SIZE_POWER = 0.35  # of a cluster's size in its worth; under 1, so that a meal can rival hours of television
BALANCE_POWER = 0.15  # of its activity's whole worth, which it is divided by, for the same reason
SETTLED = 0.11  # the doubt that is left about a cluster whose name looks certain
NOVELTY = 0.025  # the worth of a sound unlike any named one, which may be an activity of its own
RECURRING_CELLS = 5  # a sound that has lasted this long has half of that worth
HABIT = 0.3  # the extra worth of a sound that comes at the same time every day
SKIP_NOISE = 0.1  # a question without a name for an answer still makes its like less worth asking
CHECK = 0.025  # the worth of asking again about a vote that is certainly wrong
ASK_AGAIN = 0.2  # the chance of being wrong below which a vote is left alone
MOST_ANSWERS = 3  # about one cluster; after that, asking again would only annoy
SAME_SOUND = 0.93  # the likeness above which two questions at once would be about one sound
IDENTICAL = 0.99  # the likeness above which two clusters differ by noise alone, and one answer does for both
# A question that is expected to settle less is not worth a person's time. The bar rises with the answers
# given, or each night's retraining would lift a few more questions over it.
LEAST_GAIN = {30: 0.0025, 45: 0.006}
APART_CELLS = 20  # examples nearer in time than this are likely to be the same event
APART_COST = 0.5  # for such an example, where lying at the usual distance from the centre costs 1
INSIDE_GAIN = 0.3  # for each neighbour in time that is in the cluster too; edges hold two activities
SHOWN_COST = 10.0  # for an example that was shown before; only when there is no other

CELLS_PER_DAY = 86_400_000 // SEGMENT_MS


@dataclass(frozen=True)
class Proposal:
    cells: Cells  # the examples
    hours: NDArray[np.int64]  # (24,) how many of the sample's cells with this sound fall in each local hour
    again: bool  # it asks again about an answer that the rest contradicts
    soundless: bool = False  # its examples have no clip, and show what sensors reported


def propose(
    model: Model,
    labeller: Labeller,
    statements: Sequence[Statement],
    *,
    hearable: Cells,
    hours: NDArray[np.int64],
    taken: Sequence[Cells],
    count: int,
    showable: Cells | None = None,
) -> list[Proposal]:
    """Up to `count` questions, best first, each chosen as if those before it and those `taken` were answered.

    Examples come from `hearable`, or where that has too few, all from `showable`, which have no sound.
    `hours` is the local hour of each of `model.cells`.
    """
    cells, clusters, hours = model.heard_cells, labeller.clusters.astype(np.int64), hours[model.rows]
    if not len(cells):
        return []
    belief, votes, sizes = labeller.belief, labeller.votes, labeller.geometry.sizes
    has_clip = np.isin(cells, hearable)
    soundless = np.bincount(clusters[has_clip], minlength=len(sizes)) < EXAMPLES
    is_fit = np.where(soundless[clusters], np.isin(cells, [] if showable is None else showable), has_clip)
    askable = np.bincount(clusters[is_fit], minlength=len(sizes)) >= EXAMPLES
    askable &= (belief.voted == UNNAMED) | (belief.doubt > ASK_AGAIN)
    skipped = votes.clusters[np.isin(votes.labels, (MIXED, NOT_SURE))]
    askable[skipped] = False
    askable &= np.bincount(votes.clusters[~votes.correction], minlength=len(sizes)) < MOST_ANSWERS
    worth = _worth(labeller) * (1 + HABIT * _regularity(cells, clusters, hours, len(sizes)))
    worth /= worth.sum()

    likeness = np.eye(len(sizes)) if model.scorer else labeller.geometry.likeness()
    askable &= (likeness[votes.clusters[votes.labels == NOT_SURE]] < SAME_SOUND).all(axis=0)
    askable &= (likeness[belief.voted != UNNAMED] < IDENTICAL).all(axis=0) | (belief.doubt > ASK_AGAIN)
    noise = np.full(len(sizes), np.inf)
    noise[skipped] = SKIP_NOISE
    noise[belief.voted != UNNAMED] = NOISE
    shown = np.isin(cells, np.concatenate([cells[:0], *(s.cells for s in statements if not s.correction)]))
    busy = clusters[locate(cells, np.concatenate([cells[:0], *taken]))]

    answers = sum(not statement.correction for statement in statements)
    least_gain = np.interp(answers, list(LEAST_GAIN), list(LEAST_GAIN.values()))

    proposals: list[Proposal] = []
    while len(proposals) < count:
        noise[busy] = NOISE
        askable &= (likeness[busy] < SAME_SOUND).all(axis=0)
        anchors = np.flatnonzero(np.isfinite(noise))
        _, covariance = condition(likeness, anchors, noise[anchors])
        variance = np.diag(covariance)
        gain = worth @ np.square(covariance) / (variance + NOISE)
        gain += NOVELTY * variance * sizes / (sizes + RECURRING_CELLS) + CHECK * belief.doubt
        cluster = np.where(askable, gain, 0).argmax()
        if not askable[cluster] or gain[cluster] < least_gain:
            break
        rows = np.flatnonzero(clusters == cluster)
        unfit = np.where(is_fit[rows], SHOWN_COST * shown[rows], np.inf)
        examples = _examples(cells[rows], model.points[rows], unfit)
        by_hour = np.bincount(hours[rows], minlength=24)
        proposals.append(Proposal(examples, by_hour, bool(belief.doubt[cluster]), bool(soundless[cluster])))
        busy = np.array([cluster])
    return proposals


def _worth(labeller: Labeller) -> NDArray[np.floating]:
    """How much it matters to learn more of each cluster."""
    worth = labeller.geometry.sizes**SIZE_POWER
    if len(labeller.belief.labels) < 2:
        return worth
    chances = labeller.belief.chances
    return worth * (chances @ (worth @ chances) ** -BALANCE_POWER) * (1 - chances.max(axis=1) + SETTLED)


def _regularity(
    cells: Cells, clusters: NDArray[np.int64], hours: NDArray[np.int64], count: int
) -> NDArray[np.float64]:
    """(count,): from 0, at any time or on one day alone, to 1, at the same hour of many days."""
    days = (cells - cells[0]) // CELLS_PER_DAY
    _, visit = np.unique(days * count + clusters, return_inverse=True)
    owner = np.zeros(visit.max() + 1, np.int64)
    owner[visit] = clusters
    clock = np.exp(2j * np.pi * np.arange(24) / 24)[hours]

    def total(
        groups: NDArray[np.int64], values: NDArray[np.complex128], length: int
    ) -> NDArray[np.complex128]:
        return np.bincount(groups, values.real, length) + 1j * np.bincount(groups, values.imag, length)

    daily = total(visit, clock, len(owner)) / np.bincount(visit)
    return (np.abs(total(owner, daily, count)) - 1).clip(0) / np.bincount(owner, minlength=count).clip(1)


def _examples(cells: Cells, points: Points, unfit: NDArray[np.float64]) -> Cells:
    """Typical members of one cluster, away from its edges in time and from each other."""
    distances = np.square(points - points.mean(axis=0)).sum(axis=1)
    inside = np.isin(cells - 1, cells).astype(int) + np.isin(cells + 1, cells)
    cost = unfit + distances / max(distances.mean(), 1e-9) - INSIDE_GAIN * inside
    chosen = []
    for _ in range(EXAMPLES):
        chosen.append(cells[best := cost.argmin()])
        cost += APART_COST * (np.abs(cells - cells[best]) < APART_CELLS)
        cost[best] = np.inf
    return np.sort(chosen)
