"""The multi-stream Dirichlet multinomial mixture: one cluster a segment, one vocabulary a stream."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import gammaln, softmax

from worker.discovery.corpus import Cells
lazy from worker.discovery import gibbs  # numba takes half a second to load, and scoring does without it

TOLERANCE = 0.005  # share of the log joint's whole rise; a chain that gains less in PATIENCE sweeps is done
PATIENCE = 5  # sweeps; fewer would stop in the lull before a cluster splits


def _with_lengths(streams: Sequence[csr_array]) -> csr_array:
    """The streams side by side, each followed by its bag's length.

    A stream's normalising term is that of a word which occurs as often as all others together, with
    the sum of their priors and the opposite weight. So one formula serves both.
    """
    parts = [part for counts in streams for part in (counts, csr_array(counts.sum(axis=1)[:, None]))]
    return hstack(parts, format="csr", dtype=np.int32)


@dataclass(frozen=True)
class Mixture:
    """Frozen counts, against which new segments are scored."""

    word_counts: NDArray[np.int32]  # (words of all streams and their lengths, clusters)
    weights: NDArray[np.float64]  # one for each row of word_counts
    priors: NDArray[np.float64]  # likewise
    log_sizes: NDArray[np.float64]  # (clusters,); −inf for an empty one

    def scores(self, streams: Sequence[csr_array]) -> NDArray[np.float64]:
        """(segments, clusters): log p(z = k), up to a constant for each segment."""
        counts = _with_lengths(streams)
        span = int(counts.data.max(initial=0)) + 1
        terms, term_of = np.unique(counts.indices.astype(np.int64) * span + counts.data, return_inverse=True)
        words, values = np.divmod(terms, span)
        had = self.word_counts[words] + self.priors[words, None]
        worth = self.weights[words, None] * (gammaln(had + values[:, None]) - gammaln(had))
        uses = csr_array((np.ones(counts.nnz), term_of, counts.indptr), shape=(counts.shape[0], len(terms)))
        return uses @ worth + self.log_sizes

    def keep(self, clusters: NDArray[np.int64]) -> Mixture:
        """The mixture of these clusters alone, numbered by their position."""
        return replace(self, word_counts=self.word_counts[:, clusters], log_sizes=self.log_sizes[clusters])


class DMM:
    """Fitted by collapsed Gibbs sampling. Each stream is a (segments, its vocabulary) array of counts.

    `weights` has one value a stream (all 1 if left out). `stickiness` is the bonus, in nats, for the
    cluster of each neighbour in time. With `tol=None` all `max_iter` sweeps are run.

    Learnt: `labels_` (segments,), `n_clusters_` (those not empty), `log_joint_` (one value a sweep),
    `n_iter_`, `converged_` and `mixture_`.
    """

    def __init__(
        self,
        n_components: int = 50,
        *,
        alpha: float = 0.1,
        beta: float = 0.1,
        weights: Sequence[float] | None = None,
        stickiness: float = 0.0,
        max_iter: int = 50,
        tol: float | None = TOLERANCE,
        random_state: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.weights = weights
        self.stickiness = stickiness
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(
        self,
        streams: Sequence[csr_array],
        *,
        cells: Cells | None = None,
        start: NDArray[np.int64] | None = None,
        on_sweep: Callable[[NDArray[np.int64]], None] | None = None,
    ) -> DMM:
        """`cells` says which segments are neighbours in time; without it none are.

        `start` is a warm start: each segment's cluster, or −1 for one that the first sweep is to place.
        `on_sweep` is shown the live assignment after each sweep.
        """

        rng, segments = np.random.default_rng(self.random_state), streams[0].shape[0]
        sizes = [counts.shape[1] for counts in streams]
        stream_weights = [1.0] * len(streams) if self.weights is None else self.weights
        weights = np.concatenate([[*[w] * size, -w] for w, size in zip(stream_weights, sizes, strict=True)])
        priors = np.concatenate([[*[self.beta] * size, self.beta * max(size, 1)] for size in sizes])
        weights, priors = weights.astype(np.float64), priors.astype(np.float64)
        bonds = np.zeros(segments)
        if cells is not None:
            bonds[1:] = self.stickiness * (np.diff(cells) == 1)
        if start is None:
            start = rng.integers(self.n_components, size=segments)
        elif len(start) != segments or start.max(initial=0) >= self.n_components:
            raise ValueError(f"A warm start needs one cluster below {self.n_components} for each segment.")
        chain = gibbs.start_chain(_with_lengths(streams), weights, priors, start, self.n_components)

        self.log_joint_: list[float] = []
        self.converged_ = False
        while len(self.log_joint_) < self.max_iter and not self.converged_:
            gibbs.sweep(chain, float(self.alpha), bonds, rng.random(segments))
            kept = bonds[1:] @ (np.diff(chain.labels) == 0)
            self.log_joint_.append(gibbs.word_terms(chain) + self._size_terms(chain.sizes) + float(kept))
            self.converged_ = self.tol is not None and has_converged(self.log_joint_, self.tol)
            if on_sweep:
                on_sweep(chain.labels)
        self.n_iter_ = len(self.log_joint_)
        self.labels_ = chain.labels
        self.n_clusters_ = int(np.count_nonzero(chain.sizes))
        log_sizes = np.where(chain.sizes > 0, np.log(chain.sizes + self.alpha), -np.inf)
        self.mixture_ = Mixture(chain.word_counts, weights, priors, log_sizes)
        return self

    def predict(self, streams: Sequence[csr_array]) -> NDArray[np.int64]:
        """(segments,): each segment's likeliest cluster, taken by itself."""
        return self.mixture_.scores(streams).argmax(axis=1)

    def predict_proba(self, streams: Sequence[csr_array]) -> NDArray[np.float64]:
        """(segments, n_components). Nearly always 0 or 1, and so no measure of confidence."""
        return softmax(self.mixture_.scores(streams), axis=1)

    def _size_terms(self, sizes: NDArray[np.int64]) -> float:
        whole = self.alpha * len(sizes)
        terms = gammaln(sizes + self.alpha) - gammaln(self.alpha)
        return float(terms.sum() - gammaln(sizes.sum() + whole) + gammaln(whole))


def has_converged(log_joint: Sequence[float], tol: float = TOLERANCE) -> bool:
    """Whether the last PATIENCE sweeps gained at most `tol` of all that was gained since the first."""
    if len(log_joint) <= PATIENCE:
        return False
    best = max(log_joint)
    return best - max(log_joint[:-PATIENCE]) <= tol * (best - log_joint[0])
