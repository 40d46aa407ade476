"""Clusters as places among the embedded points: their centres, their widths and their likeness."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from worker.discovery.projection import Points

CONTEXT_WEIGHT = (
    5.0  # of a centre's neighbourhood against its own sound; sounds that alternate are one activity
)
LENGTH_SCALE = 1.5  # of the typical distance between centres; how far a name carries
LEAST_SCALE = 4.0  # widths; in a home with one steady sound, differences that are only noise stay small
WIDE = 0.75  # the quantile of the clusters' widths that stands for all; quiet ones are narrow and many
LEAST_WIDTH = 0.02  # of the sample's spread; sensor words repeat exactly, which would make any change strange
LLOYD_STEPS = 8  # the sampler goes on from there, so k-means need not converge


def blend(points: Points) -> Points:
    """Halfway between a cell and its neighbourhood: steadier than the one and sharper than the other."""
    half = points.shape[1] // 2
    return (points[:, :half] + points[:, half:]) / 2


def squared_distances(first: Points, second: Points) -> Points:
    distances = first @ (-2 * second.T)
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return np.maximum(distances, 0, out=distances)


def cluster_means(values: Points, clusters: NDArray[np.int64], count: int) -> Points:
    """(count, ...): the mean of each cluster's rows; 0 for an empty cluster."""
    shares = (1 / np.bincount(clusters, minlength=count)[clusters]).astype(np.float32)
    return (
        csr_array((shares, clusters, np.arange(len(clusters) + 1)), shape=(len(clusters), count)).T @ values
    )


def k_means(points: Points, count: int, start: Points, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each point's cluster. The centres in `start` are kept, and more are drawn where none is near."""
    centres = list(start) or [points[rng.integers(len(points))]]
    gaps = squared_distances(points, np.array(centres)).min(axis=1).astype(np.float64)
    while len(centres) < count and gaps.max() > 1e-5:
        tried = rng.choice(len(points), 4, p=gaps / gaps.sum())
        after = np.minimum(gaps, squared_distances(points[tried], points))
        best = after.sum(axis=1).argmin()
        centres.append(points[tried[best]])
        gaps = after[best]
    means = np.array(centres)
    for _ in range(LLOYD_STEPS):
        used, clusters = np.unique(squared_distances(points, means).argmin(axis=1), return_inverse=True)
        means = cluster_means(points, clusters, len(used))
    return clusters


@dataclass(frozen=True)
class Geometry:
    centres: Points  # (clusters, features)
    sizes: NDArray[np.int64]
    widths: Points  # (clusters,) the mean squared distance between its blended points and its centre
    width: float  # that of a wide cluster
    strays: Points  # (clusters,) the strongest stray echo among its cells

    @classmethod
    def of(cls, points: Points, stray: Points, clusters: NDArray[np.int64]) -> Geometry:
        sizes = np.bincount(clusters)
        centres, blended = cluster_means(points, clusters, len(sizes)), blend(points)
        lengths = cluster_means(np.einsum("ij,ij->i", blended, blended), clusters, len(sizes))
        widths = (lengths - np.square(blend(centres)).sum(axis=1)) * sizes / (sizes - 1).clip(1)
        wide = float(np.quantile(widths[sizes > 1], WIDE)) if (sizes > 1).any() else 0
        np.maximum.at(strays := np.zeros(len(sizes), np.float32), clusters, stray)
        return cls(centres, sizes, widths.astype(np.float32), max(wide, LEAST_WIDTH), strays)

    def nearest(self, points: Points) -> tuple[NDArray[np.int64], Points]:
        """Each point's nearest cluster, and the squared distance to its centre."""
        distances = squared_distances(blend(points), blend(self.centres))
        clusters = distances.argmin(axis=1)
        return clusters, distances[np.arange(len(points)), clusters]

    def gaps(self, own: Points, lasting: Points) -> Points:
        """The squared distance to the nearest cluster: of a cell alone or of its mean over time, if less."""
        alone, around = np.hsplit(self.centres, 2)
        return np.minimum(squared_distances(own, alone), squared_distances(lasting, around)).min(axis=1)

    def likeness(self) -> NDArray[np.float64]:
        """(clusters, clusters): a Matérn kernel, 1 for the same sound and near 0 for unrelated ones."""
        own, around = np.hsplit(self.centres, 2)
        places = np.hstack([own, CONTEXT_WEIGHT * around]) / np.hypot(1, CONTEXT_WEIGHT, dtype=np.float32)
        squares = squared_distances(places, places).astype(np.float64)
        np.fill_diagonal(squares, 0)
        shares = self.sizes / self.sizes.sum()
        typical = max(float(shares @ squares @ shares), LEAST_SCALE * self.width)
        scaled = np.sqrt(3 * squares / typical) / LENGTH_SCALE
        return (1 + scaled) * np.exp(-scaled)
