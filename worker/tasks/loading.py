"""From stored rows to what discovery reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sqlmodel import col, select

from app.homes.service import moves_of
from app.inquiry.activities import meanings
from app.inquiry.answers import standing
from app.intervals import Interval, bridged, clipped, union
from app.recordings import models as stored
from app.recordings.models import Segment, SegmentState, overlapping
from app.sensors.stretches import reported
from app.sensors.watching import watch
from app.store import Db
from homehum.core.counts import WORDS, decode_counts
from homehum.core.recipes import PLACED
from homehum.core.sound import SEGMENT_MS, cell_of
from homehum.core.tracks import MEMORY
from worker.discovery.corpus import Cells, Corpus, Statement, Stream
from worker.discovery.sensing import sensor_streams

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Heard:
    """Counted segments in the order of time, the time that sensors watched, and the words of both by cell."""

    ids: Numbers
    starts: Numbers
    ends: Numbers
    rows: Numbers  # each segment's row in the corpus
    is_new: NDArray[np.bool_]  # not in the timeline yet
    corpus: Corpus
    watched: list[Interval]
    changes: Numbers  # when any sensor changed, ascending

    @property
    def segments(self) -> int:
        """A cell that has sensors and no sound counts as one."""
        return len(self.ids) + len(self.corpus.cells) - len(np.unique(self.rows))


def load_heard(db: Db, home_id: int, intervals: Iterable[Interval], with_words: bool = True) -> Heard:
    intervals = union(intervals)
    columns = Segment.id, Segment.source_id, Segment.start, Segment.end, Segment.state, Segment.counts
    counted = select(*columns).where(col(Segment.counts).is_not(None)).order_by(Segment.start)  # type: ignore[call-overload]
    found = {
        row[0]: row
        for start, end in intervals
        for row in db.connection().execute(counted.where(overlapping(home_id, start, end))).all()
    }.values()
    ids, sources, starts, ends = np.array([row[:4] for row in found], np.int64).reshape(-1, 4).T
    # Sensors are read for many intervals at once, since the words of each depend on the day before it.
    watches = [watch(db, home_id, *window) for window in _sensor_windows(db, home_id, intervals)]
    whole = [part for seen in watches for part in seen.watched]
    watched = [part for interval in intervals for part in clipped(whole, *interval)]
    cells = np.union1d(cell_of(starts, ends), cells_within(watched))
    rows = np.searchsorted(cells, cell_of(starts, ends))
    streams: list[Stream] = []
    if with_words:
        streams += _streams(db, home_id, [row[5] for row in found], sources, starts, rows, len(cells))
        streams += sensor_streams([(seen.tracks, cells_within(seen.watched)) for seen in watches], cells)
    is_new = np.array([row[4] == SegmentState.COUNTED for row in found], bool)
    changes = np.unique(np.concatenate([[0], *(one.changes for seen in watches for one in seen.tracks)]))
    return Heard(ids, starts, ends, rows, is_new, Corpus(cells, tuple(streams)), watched, changes)


def load_statements(db: Db, home_id: int) -> list[Statement]:
    return [
        Statement(
            said.label,
            np.unique(np.concatenate([_cells(*part) for part in said.intervals])),
            said.is_correction,
        )
        for said in standing(db, home_id, meanings(db, home_id))
    ]


def around(cells: Cells, reach: int) -> list[Interval]:
    """The time of these cells and of `reach` cells on either side."""
    return union(((cell - reach) * SEGMENT_MS, (cell + reach + 1) * SEGMENT_MS) for cell in cells.tolist())


def cells_within(intervals: Sequence[Interval]) -> Cells:
    """Those that any of these intervals reaches into."""
    runs = (np.arange(start // SEGMENT_MS, -(-end // SEGMENT_MS)) for start, end in intervals)
    return np.unique(np.concatenate([np.zeros(0, np.int64), *runs]))


def source_of(stream_name: str) -> int:
    return int(stream_name.partition("/")[0])


def _sensor_windows(db: Db, home_id: int, intervals: list[Interval]) -> list[Interval]:
    if not (intervals and reported(db, home_id, intervals[0][0], intervals[-1][1])):
        return []
    return [(start - SEGMENT_MS, end + SEGMENT_MS) for start, end in bridged(intervals, MEMORY)]


def _cells(start: int, end: int) -> Cells:
    """The cells of the whole segments that would fill this interval, or the one that holds its middle."""
    if end - start <= SEGMENT_MS:
        return np.array([cell_of(start, end)])
    return np.arange(cell_of(start, start + SEGMENT_MS), cell_of(end - SEGMENT_MS, end) + 1)


def _streams(
    db: Db, home_id: int, blobs: Sequence[bytes], sources: Numbers, starts: Numbers, rows: Numbers, cells: int
) -> Iterable[Stream]:
    entries, moves = decode_counts(blobs), moves_of(db, home_id)
    for known in db.exec(select(stored.Stream).order_by(col(stored.Stream.id))).all():
        its = np.flatnonzero(entries.streams == known.id)
        for source in np.unique(sources).tolist():
            # A move is applied here and not when counting, because it is often learnt of afterwards.
            since = [
                0,
                *(move.at for move in moves if move.source_id == source and known.kind in PLACED),
            ]
            placements = np.where(sources == source, np.searchsorted(since, starts, "right") - 1, -1)
            for placement in np.unique(placements[placements >= 0]).tolist():
                at = its[(placements == placement)[entries.blobs[its]]]
                if len(at):
                    where = rows[entries.blobs[at]], entries.words[at].astype(np.int64)
                    counts = csr_array((entries.counts[at], where), shape=(cells, WORDS))
                    yield Stream(
                        f"{source}/{known.kind}/{known.version}/{since[placement]}", known.kind, counts
                    )
