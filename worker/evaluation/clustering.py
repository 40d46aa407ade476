"""The methods that cluster with no labels: the product's DMM, and the paper's baselines."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import gammaln
from sklearn.cluster import KMeans, SpectralClustering
lazy from gensim.matutils import Sparse2Corpus
lazy from gensim.models import LdaModel
lazy from gensim.utils import FakeDict

from homehum.core.recipes import Recipe
from worker.discovery.corpus import Corpus
from worker.discovery.dmm import DMM
from worker.discovery.vocabulary import choose_words, restrict
from worker.evaluation.features import Points

LDA_CHUNK = 2000  # segments for one update, as gensim has it
LDA_UPDATES = 7  # what the paper's 13,531 segments got; a smaller set would get one, and learn little
LARGEST_LOG = float(np.log(np.finfo(np.float64).max))

Clusters = NDArray[np.int64]


@dataclass(frozen=True)
class Method:
    title: str
    algorithm: str  # dmm, lda, kmeans or spectral
    reads: str  # words, means or frames
    only_one: bool = False  # stream or beam


METHODS = {
    "dmm": Method("DMM, all streams", "dmm", "words"),
    "dmm_one_stream": Method("DMM, one stream", "dmm", "words", only_one=True),
    "lda": Method("LDA, one stream", "lda", "words", only_one=True),
    "kmeans": Method("K-means, three beams", "kmeans", "means"),
    "kmeans_one_beam": Method("K-means, one beam", "kmeans", "means", only_one=True),
    "kmeans_frames": Method("K-means on frames, three beams", "kmeans", "frames"),
    "kmeans_frames_one_beam": Method("K-means on frames, one beam", "kmeans", "frames", only_one=True),
    "spectral": Method("Spectral, three beams", "spectral", "means"),
    "spectral_one_beam": Method("Spectral, one beam", "spectral", "means", only_one=True),
    "spectral_frames": Method("Spectral on frames, three beams", "spectral", "frames"),
    "spectral_frames_one_beam": Method("Spectral on frames, one beam", "spectral", "frames", only_one=True),
}


@dataclass(frozen=True)
class Clustering:
    method: str
    recipe: Recipe  # with this trial's K and filters
    seed: int


def cluster(trial: Clustering, data: Corpus | Points) -> dict[str, Any]:
    """Each segment's cluster and, from a DMM, what it read."""
    algorithm, count = METHODS[trial.method].algorithm, trial.recipe.clusters
    if not isinstance(data, Corpus):
        return {"clusters": _by_distance(algorithm, data, count, trial.seed).tolist()}
    streams = filtered(data, trial.recipe.tfr)
    if algorithm == "lda":
        (counts,) = streams.values()
        return {"clusters": _by_topic(counts, count, trial.seed).tolist()}
    dmm = fit_dmm(streams, trial.recipe, trial.seed)
    return {
        "clusters": dmm.labels_.tolist(),
        "vocabulary": {kind: counts.shape[1] for kind, counts in streams.items()},
        "share_without_words": float(np.mean(sum(counts.sum(axis=1) for counts in streams.values()) == 0)),
        "share_overflowing": _share_overflowing(streams, dmm.labels_, trial.recipe.beta),
        "finite": bool(np.isfinite(dmm.log_joint_).all()),
    }


def filtered(corpus: Corpus, tfr: float) -> dict[str, csr_array]:
    return {
        stream.kind: restrict(stream.counts, choose_words(stream.counts, tfr)) for stream in corpus.streams
    }


def fit_dmm(
    streams: Mapping[str, csr_array],
    recipe: Recipe,
    seed: int,
    on_sweep: Callable[[Clusters], None] | None = None,
    **settings: Any,
) -> DMM:
    """As in the paper and like every baseline, it is not told which segments are neighbours in time."""
    return DMM(
        recipe.clusters,
        alpha=recipe.alpha,
        beta=recipe.beta,
        weights=[recipe.streams[kind] for kind in streams],
        max_iter=recipe.sweeps,
        random_state=seed,
        **settings,
    ).fit(list(streams.values()), on_sweep=on_sweep)


def _by_distance(algorithm: str, points: Points, count: int, seed: int) -> Clusters:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Graph is not fully connected")  # activities far apart make it so
        warnings.filterwarnings("ignore", "The spectral clustering API")  # takes square points for affinities
        if algorithm == "kmeans":
            return KMeans(count, random_state=seed).fit_predict(points)
        options = {"affinity": "nearest_neighbors", "assign_labels": "discretize"}  # the paper's
        return SpectralClustering(count, random_state=seed, **options).fit_predict(points)


def _by_topic(counts: csr_array, count: int, seed: int) -> Clusters:
    """The topic with the most of a segment's words, under gensim's defaults and learnt priors."""

    if not counts.nnz:
        return np.zeros(counts.shape[0], np.int64)
    documents = list(Sparse2Corpus(counts, documents_columns=False))
    # It learns online, so in the order of time it would fit its topics to the first activity.
    shuffled = [documents[number] for number in np.random.default_rng(seed).permutation(len(documents))]
    model = LdaModel(
        shuffled,
        count,
        FakeDict(counts.shape[1]),
        chunksize=min(-(-len(documents) // LDA_UPDATES), LDA_CHUNK),
        alpha="auto",
        eta="auto",
        eval_every=None,
        random_state=seed,
    )
    topics, _ = model.inference(documents)
    return (topics - model.alpha).argmax(axis=1)


def _share_overflowing(streams: Mapping[str, csr_array], clusters: Clusters, beta: float) -> float:
    """The segments for whose own cluster the sampler's denominator, taken without logs, is past float64."""
    overflows = np.zeros(len(clusters), bool)
    for counts in streams.values():
        lengths = counts.sum(axis=1)
        totals = np.bincount(clusters, lengths)[clusters] + beta * max(counts.shape[1], 1)
        overflows |= gammaln(totals) - gammaln(totals - lengths) > LARGEST_LOG
    return float(overflows.mean())
