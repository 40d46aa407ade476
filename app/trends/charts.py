"""Where a series' marks go. Positions are percentages, so a chart fits any width with unscaled text."""

import math
from dataclasses import dataclass

from app import clock
from app.trends.series import Series

# Minutes between grid lines; the first that needs no more than MOST_LINES is taken.
GRIDS = (5, 10, 15, 30, 60, 120, 180, 240, 360, 720)
MOST_LINES = 3
BAR_SHARE = 0.68  # of a step's width


@dataclass(frozen=True)
class Chart:
    bottom: int
    top: int
    grid: int
    steps: int

    @classmethod
    def of(cls, series: Series) -> Chart:
        values = [point.value for point in series.points if point]
        values += [series.usual.low, series.usual.high] if series.usual else []
        least, most = min(values, default=0) if series.is_time else 0, max(values, default=0)
        for minutes in GRIDS:
            grid = minutes * clock.MINUTE
            bottom = math.floor(least / grid) * grid
            top = max(math.ceil(most / grid) * grid, bottom + grid)
            if top - bottom <= MOST_LINES * grid:
                break
        return cls(bottom, top, grid, len(series.points))

    @property
    def lines(self) -> range:
        return range(self.bottom, self.top + 1, self.grid)

    @property
    def bar_width(self) -> float:
        return round(100 * BAR_SHARE / self.steps, 2)

    def middle(self, step: int) -> float:
        return round(100 * (step + 0.5) / self.steps, 2)

    def left(self, step: int) -> float:
        return round(self.middle(step) - self.bar_width / 2, 2)

    def y(self, value: float) -> float:
        return self.height(value, self.top)

    def height(self, low: float, high: float) -> float:
        return round(100 * (high - low) / (self.top - self.bottom), 2)
