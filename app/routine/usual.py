"""Each day's figures, against what is usual for this person. Pure: no database and no clock."""

from collections.abc import Iterable, Sequence
from datetime import date, tzinfo
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app import clock
from app.routine.facts import MORNING, NIGHT, DayFacts, Hours

USUAL_DAYS = 28  # four of each weekday, and short enough to follow the seasons
LEAST_DAYS = 5  # well-heard days, before anything is called usual
WELL_HEARD = 0.8  # the confidence from which a day counts towards the usual
USUAL_SHARES = 0.1, 0.5, 0.9  # eight days in ten lie within the usual range
BASE_WEIGHT = 0.25  # of the confidence is spread over all hours, since anything can happen at an odd one

Table = NDArray[np.float64]  # (days, 24)

_NOTHING = [0] * 24


class Reading(NamedTuple):
    """One day's figure in milliseconds: an amount of time, or a time of day counted from midnight."""

    day: date
    heard: float
    value: float  # with the hours that were not heard taken to be as usual
    confidence: float  # the share that was heard of the hours that matter, 0 to 1

    @property
    def is_sound(self) -> bool:
        return self.confidence >= WELL_HEARD


class Range(NamedTuple):
    low: float
    middle: float
    high: float
    days: int

    def side(self, value: float, slack: float) -> int:
        """Whether a value lies under (-1) or over (1) the range by more than the slack, or not (0)."""
        return (value > self.high + slack) - (value < self.low - slack)


def readings(days: Sequence[DayFacts], measure: str) -> list[Reading]:
    """A reading for each day. What is usual in an hour comes from the days on which it was heard."""
    return all_readings(days, [measure])[measure]


def all_readings(days: Sequence[DayFacts], measures: Iterable[str]) -> dict[str, list[Reading]]:
    heard, lengths = _hours(days)
    dates, result = [facts.day for facts in days], {}
    for measure in measures:
        amounts, filled, confidence = _fill(days, measure, heard, lengths)
        columns = amounts.sum(axis=1).tolist(), filled.sum(axis=1).tolist(), confidence.tolist()
        result[measure] = list(map(Reading, dates, *columns, strict=False))
    return result


def first_signs(days: Iterable[DayFacts], zone: tzinfo) -> list[Reading]:
    """For the days that have one. An earlier sign may hide in the part of the morning that was not heard."""
    return [
        _time_reading(facts, first, facts.heard_share(facts.morning, first), zone)
        for facts in days
        if (first := facts.first_sign) is not None
    ]


def last_signs(days: Iterable[DayFacts], zone: tzinfo) -> list[Reading]:
    return [
        _time_reading(facts, last, facts.heard_share(last, facts.end), zone)
        for facts in days
        if (last := facts.last_sign) is not None and last > facts.morning
    ]


def usual_range(some: Iterable[Reading]) -> Range | None:
    """None until there are enough days that were heard well."""
    values = [reading.value for reading in some if reading.is_sound]
    if len(values) < LEAST_DAYS:
        return None
    low, middle, high = np.quantile(values, USUAL_SHARES).tolist()
    return Range(low, middle, high, len(values))


def usual_so_far(earlier: Sequence[DayFacts], today: DayFacts, measure: str) -> Range | None:
    """What the earlier days held in just those hours that have been heard today."""
    heard, lengths = _hours([*earlier, today])
    *_, wanted = heard_shares = heard / lengths.clip(1)
    if not wanted.any():
        return None
    _amounts, filled, _confidence = _fill(earlier, measure, heard[:-1], lengths[:-1])
    values, shares = filled @ wanted, heard_shares[:-1] @ wanted / wanted.sum()
    return usual_range(
        Reading(facts.day, value, value, share)
        for facts, value, share in zip(earlier, values.tolist(), shares.tolist(), strict=True)
    )


def time_of_day(facts: DayFacts, instant: int, zone: tzinfo) -> int:
    """Milliseconds after midnight as the clock shows them, which a clock change does not shift."""
    if instant >= facts.end:
        return clock.DAY
    moment = clock.to_local(instant, zone)
    return moment.hour * clock.HOUR + moment.minute * clock.MINUTE + moment.second * clock.SECOND


def _time_reading(facts: DayFacts, instant: int, confidence: float, zone: tzinfo) -> Reading:
    value = time_of_day(facts, instant, zone)
    return Reading(facts.day, value, value, confidence)


def _fill(
    days: Sequence[DayFacts], measure: str, heard: Table, lengths: Table
) -> tuple[Table, Table, NDArray[np.float64]]:
    """What was heard, the same with the gaps filled, and each day's confidence."""
    amounts = _table(facts.hours.get(measure, _NOTHING) for facts in days)
    rate = amounts.sum(axis=0) / heard.sum(axis=0).clip(1)
    possible = np.arange(24) < (MORNING.hour if measure == NIGHT else 24)
    weight = BASE_WEIGHT * possible / possible.sum() + (1 - BASE_WEIGHT) * rate / (rate.sum() or 1)
    # An hour that has hardly ever been heard may hold anything.
    weight = np.where(possible & (heard.sum(axis=0) < clock.HOUR), np.maximum(weight, 1 / 24), weight)
    return amounts, amounts + (lengths - heard) * rate, heard @ weight / (lengths @ weight)


def _hours(days: Sequence[DayFacts]) -> tuple[Table, Table]:
    """How much of each hour was heard, and how long it was."""
    return _table(facts.heard_hours for facts in days), _table(facts.hour_lengths for facts in days)


def _table(rows: Iterable[Hours]) -> Table:
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 24).astype(np.float64)
