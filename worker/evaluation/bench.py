"""Runs trials: each one once, on one thread, and side by side where there are cores."""

import platform
from collections.abc import Callable, Sequence
from functools import cache
from importlib import metadata
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from app.settings import RESOURCES
from worker.evaluation.cache import Cache, digest
from worker.evaluation.progress import progress_bar

LIBRARIES = ("homehum", "numpy", "scipy", "numba", "scikit-learn", "gensim", "av", "torch", "transformers")
SOURCES = ("homehum/core", "worker/acoustics", "worker/discovery", "worker/evaluation")  # decide the figures


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "code": _code_digest()}
    for name in LIBRARIES:
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return found


class Bench:
    """`subject` must change with anything, apart from the code and the trial, that a result depends on."""

    def __init__(self, cache: Cache, subject: object, jobs: int) -> None:
        self._cache, self._jobs = cache, jobs
        self._layer = f"trials/{digest(subject, versions())}"

    def run[Trial](
        self, title: str, work: Callable[..., Any], trials: Sequence[Trial], inputs: Callable[[Trial], Any]
    ) -> list[Any]:
        """`work(trial, *inputs(trial))` for each trial, as it comes back from JSON."""
        keys = [digest(work.__name__, trial) for trial in trials]
        done = self._cache.keys(self._layer)
        if missing := {key: trial for key, trial in zip(keys, trials, strict=True) if key not in done}:
            calls = [delayed(_on_one_thread)(work, trial, *inputs(trial)) for trial in missing.values()]
            results = Parallel(self._jobs, return_as="generator")(calls)
            for key, result in zip(missing, progress_bar(title, results, len(calls)), strict=True):
                self._cache.put_json(self._layer, key, result)
        return [self._cache.get_json(self._layer, key) for key in keys]


def _on_one_thread(work: Callable[..., Any], *arguments: Any) -> Any:
    """Sums then add up in one order, so that the number of cores changes no figure."""
    with threadpool_limits(1):
        return work(*arguments)


@cache
def _code_digest() -> str:
    files = sorted(file for folder in SOURCES for file in (RESOURCES / folder).glob("*.*"))
    return digest(*(file.read_bytes() for file in files))
