"""All streams of a cell as one point in a small space, in which like sounds lie close together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from worker.discovery.corpus import Cells, Corpus, Stream
from worker.discovery.geometry import squared_distances
from worker.discovery.projection import Points, Projection, align_projection, fit_projection

AXES = 80  # directions kept of all streams together; more recognise no more
CONTEXT = 2  # cells either side; activities have pauses of about this length
RIDGE = 0.05  # of the features' mean variance; steadies the guess at a missing stream
EXEMPLARS = 400  # at most; they show what a missing stream is most often like
LIKE_CELLS = 31  # of them; enough that the commoner of two possibilities has the majority
STEADY = 4  # cells either side; a ripple that lasts over these is a place's, and no chance
LEAST_TO_ALIGN = 200  # cells; with fewer, a moved array's directions are better guessed than read

Block = Sequence[Projection]  # streams that took each other's place, and so share their coordinates


@dataclass(frozen=True)
class Features:
    """`points` is (cells, 2 · axes): where a cell lies, then the mean of it and its neighbours in time."""

    points: Points
    heard: NDArray[np.bool_]  # whether the cell has usable words of its own
    missing: NDArray[np.float32]  # the share of the spread that lies in streams that the cell lacks
    stray: NDArray[np.float32]  # how strong a lasting echo is there that no place of the sample has


@dataclass(frozen=True)
class Embedding:
    blocks: Sequence[Block]
    covariance: Points  # of the blocks' coordinates, side by side
    axes: Points
    exemplars: NDArray[np.float16]  # the blocks' coordinates of some cells that have them all

    @property
    def names(self) -> set[str]:
        """Of the streams that it reads."""
        return {projection.name for block in self.blocks for projection in block}

    def transform(self, corpus: Corpus) -> Features:
        """A stream that a cell lacks is guessed from its others; a cell with none, from its neighbours."""
        points, present = _side_by_side(self.blocks, corpus)
        waiting = np.flatnonzero(present.any(axis=1) & ~present.all(axis=1))
        while len(waiting):
            has = present[waiting[0]]
            alike = (present[waiting] == has).all(axis=1)
            rows, waiting = waiting[alike], waiting[~alike]
            points[np.ix_(rows, ~has)] = self._likeliest(points[np.ix_(rows, has)], has)
        own, heard = points @ self.axes, present.max(axis=1, initial=False)
        around = neighbourhood_mean(own, corpus.cells, heard)
        own[~heard] = around[~heard]
        spread = np.diag(self.covariance)
        missing = np.dot(~present, spread) / max(spread.sum(), 1e-9)
        return Features(np.hstack([own, around]), heard, missing, self._stray(corpus))

    def _stray(self, corpus: Corpus) -> NDArray[np.float32]:
        """The mean product of the remainders of two different cells nearby, which chance leaves at 0.

        The axes hold only the places that were trained on, so a new place would seem to have no echo at all.
        """
        echoes = {stream.name: stream.counts for stream in corpus.streams if stream.kind == "echo"}
        stray = np.zeros(len(corpus.cells), np.float32)
        for projection in chain.from_iterable(self.blocks):
            if projection.name in echoes:
                remainders, usable = projection.remainders(echoes[projection.name])
                links = _links(corpus.cells, usable, STEADY)
                products = _squares(links @ remainders) - links @ _squares(remainders)
                stray = np.maximum(stray, products / ((2 * STEADY + 1) * 2 * STEADY))
        return stray

    def _likeliest(self, known: Points, has: NDArray[np.bool_]) -> Points:
        """The other coordinates: a regression, moved by its median error on like cells.

        Its mean alone would put silence in one room part of the way to cooking in a room that is unheard.
        """
        slopes = _regress(self.covariance[np.ix_(has, has)], self.covariance[np.ix_(has, ~has)])
        if len(self.exemplars) < LIKE_CELLS:
            return known @ slopes
        given, wanted = (self.exemplars[:, columns].astype(np.float32) for columns in (has, ~has))
        used, nearest = np.unique(squared_distances(known, given).argmin(axis=1), return_inverse=True)
        alike = squared_distances(given[used], given).argsort(axis=1)[:, :LIKE_CELLS]
        return known @ slopes + np.median((wanted - given @ slopes)[alike], axis=1)[nearest]


def fit_embedding(corpus: Corpus, weights: Mapping[str, float], rng: np.random.Generator) -> Embedding:
    """`weights` gives each kind of stream its share of the spread. Other kinds are ignored."""
    groups = _successions([s for s in corpus.streams if weights.get(s.kind) and s.counts.nnz])
    # A stream weighs as much as it is there, so that a new one does not cut its cells off from the answers.
    shares = np.array([weights[group[0].kind] * sum(_rows(s).sum() for s in group) for group in groups])
    blocks = [
        [fit_projection(g[0], share / shares.sum(), rng)] for g, share in zip(groups, shares, strict=True)
    ]

    points, present = _side_by_side(blocks, corpus)
    heard = present.max(axis=1, initial=False)
    if not present.all():
        pooled = neighbourhood_mean(points, corpus.cells, heard, 1)
        guesses = [_guess(pooled, columns, present[:, columns.start]) for columns in _columns(blocks)]
        for block, group, guess in zip(blocks, groups, guesses, strict=True):
            later = (s for s in group[1:] if _rows(s).sum() >= LEAST_TO_ALIGN)
            block += [align_projection(stream, block[0], guess, rng) for stream in later]
        points, present = _side_by_side(blocks, corpus)
        heard = present.max(axis=1, initial=False)
        points = np.where(present, points, np.hstack(guesses) * heard[:, None])

    # Axes are chosen on cells pooled with their neighbours, which favours what lasts over what flickers.
    pooled = neighbourhood_mean(points, corpus.cells, heard, 1)
    axes = np.linalg.eigh(pooled.T @ pooled)[1][:, ::-1][:, :AXES]
    # The share of unknown words hardly varies in the sample, so none of those axes would keep it.
    unknown = np.zeros((len(axes), 1), np.float32)
    unknown[[columns.stop - 1 for columns in _columns(blocks)]] = 1 / max(len(blocks), 1)
    whole = points[present.all(axis=1)]
    exemplars = whole[:: len(whole) // EXEMPLARS + 1].astype(np.float16)
    return Embedding(blocks, points.T @ points / max(len(points), 1), np.hstack([axes, unknown]), exemplars)


def neighbourhood_mean(
    values: Points, cells: Cells, heard: NDArray[np.bool_], reach: int = CONTEXT
) -> Points:
    """For each row, the mean of the heard rows within `reach` cells of it; 0 where there are none."""
    links = _links(cells, heard, reach)
    return links @ values / links.sum(axis=1).clip(1)[:, None]


def _links(cells: Cells, heard: NDArray[np.bool_], reach: int) -> csr_array:
    """(cells, cells): 1 where the column's cell was heard and is within `reach` of the row's."""
    if not len(cells):
        return csr_array((0, 0), dtype=np.float32)
    offsets = [offset for offset in range(-reach, reach + 1) if abs(offset) < len(cells)]
    bands = []
    for offset in offsets:
        near = cells[abs(offset) :] - cells[: len(cells) - abs(offset)] <= reach
        bands.append(near & (heard[offset:] if offset >= 0 else heard[:offset]))
    return diags_array(bands, offsets=offsets, format="csr", dtype=np.float32)


def _squares(points: Points) -> NDArray[np.float32]:
    return np.einsum("ij,ij->i", points, points)


def _rows(stream: Stream) -> NDArray[np.bool_]:
    return np.diff(stream.counts.indptr) > 0


def _successions(streams: Sequence[Stream]) -> list[list[Stream]]:
    """Group the streams of a kind that follow each other in time, as an array's placements do; longest first.

    They can only be matched through a stream that was there all along.
    """
    groups: list[list[Stream]] = []
    for stream in sorted(streams, key=lambda stream: -_rows(stream).sum()):
        for group in groups:
            rows, earlier = _rows(stream), np.any([_rows(member) for member in group], axis=0)
            bridged = any((_rows(s) & rows).any() and (_rows(s) & _rows(group[0])).any() for s in streams)
            if stream.kind == group[0].kind and bridged and not (rows & earlier).any():
                group.append(stream)
                break
        else:
            groups.append([stream])
    return groups


def _columns(blocks: Sequence[Block]) -> list[slice]:
    ends = np.cumsum([block[0].size for block in blocks]).tolist()
    return [slice(end - block[0].size, end) for block, end in zip(blocks, ends, strict=True)]


def _side_by_side(blocks: Sequence[Block], corpus: Corpus) -> tuple[Points, NDArray[np.bool_]]:
    """(cells, coordinates) of all blocks, and which of them each cell has."""
    given = {stream.name: stream.counts for stream in corpus.streams}
    points = np.zeros((len(corpus.cells), sum(block[0].size for block in blocks)), np.float32)
    present = np.zeros(points.shape, bool)
    for block, columns in zip(blocks, _columns(blocks), strict=True):
        for projection in block:
            if projection.name in given:
                placed, usable = projection.apply(given[projection.name])
                points[usable, columns], present[usable, columns] = placed[usable], True
    return points, present


def _guess(points: Points, columns: slice, present: NDArray[np.bool_]) -> Points:
    """These columns of every row, by regression on the others over the rows that have them."""
    others = np.delete(points, columns, axis=1)
    mean = others[present].mean(axis=0)
    known = others[present] - mean
    return (others - mean) @ _regress(known.T @ known, known.T @ points[present, columns])


def _regress(inputs_covariance: Points, cross_covariance: Points) -> Points:
    ridge = RIDGE * np.trace(inputs_covariance) / max(len(inputs_covariance), 1) + 1e-9
    steadied = inputs_covariance + ridge * np.eye(len(inputs_covariance), dtype=np.float32)
    return np.linalg.solve(steadied, cross_covariance)
