"""From the clusters that have votes to all the others: Gaussian process regression on their likeness."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from homehum.core.labels import QUIET, UNNAMED
from worker.discovery.splitting import Votes
from worker.discovery.voting import majority_vote

NOISE = 0.025  # the variance of one vote, where knowing nothing is 1
SHARPNESS = 3.0  # the power that turns the regression's values into chances
# The variance above which a cluster is unlike any named one. While most answers still bring a new name,
# the next sound will too, so names are kept close; once they repeat, they may carry further.
UNKNOWN = {0.3: 0.3, 0.9: 0.08}  # by the share of the named clusters that are alone with their name
# The log-odds that a vote is wrong, fitted on simulated homes where one answer in ten was.
WRONG_BASE = -1.0
WRONG_PER_RIVAL = 2.3  # for each unit of support that the other votes give to another name
WRONG_PER_SUPPORT = -9.3  # for each unit that they give to its own
WRONG_PER_VOTE = -4.0  # for each vote of its lead beyond the first; a tie has one less
WRONG_IF_FIRST = -3.4  # in place of the base and the support, for a name that no other cluster has
WRONG_IF_CORRECTION = -2.0  # added for a correction, which a person goes out of their way to make
SET_ASIDE = 0.75  # the chance of being wrong at which a vote stops counting, until it is asked again
# A correction is made without hearing the sound: an hour of silent reading must not name the fridge.
QUIET_SUPPORT = 0.7  # with this much support for quiet, a correction leads to a question and names nothing
OVERRULED = 0.5  # the doubt that it casts on a cluster that was answered as quiet


@dataclass(frozen=True)
class Belief:
    """What is thought of each cluster."""

    labels: NDArray[np.int64]  # (names,) ascending
    support: NDArray[np.floating]  # (clusters, names): about 1 for a cluster's name and 0 for the others
    variance: NDArray[np.floating]  # (clusters,) from 0, answered, to 1, unlike all that were
    voted: NDArray[np.int64]  # (clusters,) the majority vote where it stands, else UNNAMED
    doubt: NDArray[np.float64]  # (clusters,) the chance that its vote is wrong; 0 without one
    risk: NDArray[np.float64]  # (clusters,) the chance that its name rests on a wrong vote

    @property
    def chances(self) -> NDArray[np.floating]:
        sharp = self.support.clip(1e-3) ** SHARPNESS
        return sharp / sharp.sum(axis=1, keepdims=True)

    @property
    def known(self) -> NDArray[np.bool_]:
        _, uses = np.unique(self.voted[self.voted != UNNAMED], return_counts=True)
        lone = np.sum(uses == 1) / max(uses.sum(), 1)
        return self.variance < np.interp(lone, list(UNKNOWN), list(UNKNOWN.values()))


def keep_names(votes: Votes, inherited: NDArray[np.int64]) -> Belief:
    """The paper's way: a cluster has its majority vote, or else what it inherited, and nothing spreads."""
    named = votes.labels >= QUIET
    voted = majority_vote(votes.clusters[named], votes.labels[named], len(inherited))
    voted = np.where(voted == UNNAMED, inherited, voted)
    names, nothing = np.unique(voted[voted != UNNAMED]), np.zeros(len(voted))
    return Belief(names, 1.0 * (voted[:, None] == names), 1.0 * (voted == UNNAMED), voted, nothing, nothing)


def spread_names(likeness: NDArray[np.float64], votes: Votes) -> Belief:
    """Take each cluster's majority vote, set aside those that the rest contradicts, and spread the others."""
    count = len(likeness)
    heard_quiet = np.isin(votes.clusters, votes.clusters[(votes.labels == QUIET) & ~votes.correction])
    overruled = heard_quiet & votes.correction & (votes.labels > QUIET)
    counted = (votes.labels >= QUIET) & ~overruled
    clusters, labels = votes.clusters[counted], votes.labels[counted]
    voted = majority_vote(clusters, labels, count)
    won = labels == voted[clusters]
    margin = np.bincount(clusters[won], minlength=count) - np.bincount(clusters[~won], minlength=count)
    answered = np.bincount(clusters[won & ~votes.correction[counted]], minlength=count) > 0

    doubt = np.zeros(count)
    while len(anchors := np.flatnonzero(voted != UNNAMED)):
        doubt[anchors] = _doubt(likeness, anchors, voted[anchors], margin[anchors], answered[anchors])
        worst = anchors[doubt[anchors].argmax()]
        if doubt[worst] < SET_ASIDE:
            break
        voted[worst] = UNNAMED  # one at a time, since a wrong vote makes its neighbours look wrong

    disputed = np.intersect1d(votes.clusters[overruled], np.flatnonzero(margin == 1))
    doubt[disputed] = doubt[disputed].clip(OVERRULED)

    names = np.unique(voted[anchors])
    gain, covariance = condition(likeness, anchors, np.full(len(anchors), NOISE))
    return Belief(
        names,
        gain @ (voted[anchors, None] == names),
        np.diag(covariance).copy(),
        voted,
        doubt,
        np.maximum(doubt, gain.clip(0) @ doubt[anchors]),
    )


def condition(
    likeness: NDArray[np.float64], anchors: NDArray[np.int64], noise: NDArray[np.float64]
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """The weight of each anchor in each cluster's estimate, and the covariance that is left."""
    gain = np.linalg.solve(likeness[np.ix_(anchors, anchors)] + np.diag(noise), likeness[anchors]).T
    return gain, likeness - gain @ likeness[anchors]


def _doubt(
    likeness: NDArray[np.float64],
    anchors: NDArray[np.int64],
    labels: NDArray[np.int64],
    margin: NDArray[np.int64],
    answered: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """The chance that each anchor is wrong, judged by the others alone."""
    names = np.unique(labels)
    own = labels[:, None] == names
    precision = np.linalg.inv(likeness[np.ix_(anchors, anchors)] + NOISE * np.eye(len(anchors)))
    others = own - precision @ own / np.diag(precision)[:, None]
    rivals = np.where(own, 0, others)
    first = own @ own.sum(axis=0) == 1
    odds = np.where(first, WRONG_IF_FIRST, WRONG_BASE + WRONG_PER_SUPPORT * others[own])
    odds += WRONG_PER_RIVAL * rivals.max(axis=1) * ~first + WRONG_PER_VOTE * (margin - 1)
    odds += WRONG_IF_CORRECTION * ~answered
    against_quiet = ~answered & (rivals @ (names == QUIET) > QUIET_SUPPORT)
    return np.where(against_quiet, 1, expit(odds))
