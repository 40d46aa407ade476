"""The long work: listen, run every experiment, and write the results."""

import json
from contextlib import closing
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from worker.acoustics.words import version_of
from worker.evaluation.bench import Bench, versions
from worker.evaluation.cache import Cache
from worker.evaluation.clustering import METHODS
from worker.evaluation.experiments import Experiments
from worker.evaluation.extraction import Listener, extract
from worker.evaluation.features import Features
from worker.evaluation.planning import Plan, describe
from worker.evaluation.protocol import Protocol
from worker.evaluation.report.claims import judge_claims
from worker.evaluation.report.page import render_report


def evaluate(plan: Plan, cache_folder: Path) -> dict[str, Any]:
    """Everything that results.json holds."""
    dataset, options, results = plan.dataset, plan.options, describe(plan)
    listener = Listener(dataset.array, options.scramble, options.model_folders)
    with closing(Cache(cache_folder)) as cache:
        features = Features(dataset, plan.recipe, listener, cache)
        extract(features.wanted(), listener, cache, options.jobs)
        needed_gb = features.frames_bytes / 2**30
        names = [
            name for name in METHODS if METHODS[name].reads != "frames" or needed_gb <= options.memory_gb
        ]
        if len(names) < len(METHODS):
            results["notes"].append(
                f"The methods on frames were left out: they need --memory {needed_gb:.2g}."
            )
        if not find_spec("gensim"):
            names.remove("lda")
            results["notes"].append("LDA was left out: it needs gensim, which `make gensim` builds.")
        heard = [
            (segment.key, segment.cell, segment.activity) for segment in dataset.present + dataset.absent
        ]
        experiments = Experiments(
            plan.recipe,
            features,
            Protocol([segment.activity for segment in dataset.present], plan.folds),
            Bench(cache, (heard, len(dataset.absent), listener, plan.recipe), options.jobs),
            range(options.seed, options.seed + options.repeats),
            names,
        )
        results |= {
            "versions": versions() | {"streams": {kind: version_of(kind) for kind in features.kinds}},
            "features": {"embedding": features.encoder, "one_stream": features.one_kind},
            "methods": experiments.methods(),
            "sweeps": {
                "k": experiments.clusters_sweep(),
                "tfr": experiments.tfr_sweep(),
                "absence_words": experiments.absence_words() if dataset.absent else None,
            },
            "burstiness": experiments.burstiness(),
            "convergence": experiments.convergence(),
            "effort": experiments.effort(),
        }
    return results | {"claims": [asdict(claim) for claim in judge_claims(results)]}


def write_results(results: dict[str, Any], out: Path) -> None:
    (out / "results.json").write_text(json.dumps(results, indent=1, allow_nan=False), encoding="utf-8")
    (out / "report.html").write_text(render_report(results), encoding="utf-8")
