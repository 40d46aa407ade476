"""How well a few answers name a labelled home, on cached words and with no server.

    python -m benchmarks.recognition HOME... --recipe light --cache DIR

The first two thirds of a home are trained on and asked about; then all of it is scored. Each line is one
home, as the mean over the seeds, and the last line is the mean of the homes. With --leave-out, each
activity in turn is removed from the first two thirds, to see what becomes of a sound that is new.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.cache_words import cached_corpus
from homehum.core.labels import QUIET, UNNAMED
from homehum.core.recipes import RECIPES, Recipe
from worker.discovery.corpus import Corpus, take
from worker.discovery.model import train
from worker.evaluation.interview import interview, number_activities, score_home

FIGURES = (
    "asked",
    "f1",
    "f1_on_later_third",
    "accuracy",
    "share_sure",
    "accuracy_when_sure",
    "right_names_kept",
)
FURTHER_QUESTIONS = 3  # after the retraining that takes in the new sound
LEAST_NEW_CELLS = 12  # two minutes; an activity with less in the later third has not recurred


def score(
    corpus: Corpus, activities: list[str], recipe: Recipe, args: argparse.Namespace
) -> dict[str, float]:
    truth, names = number_activities(activities)
    runs = [
        score_home(corpus, truth, recipe, args.questions, wrong=args.wrong, seed=seed, retrain=args.retrain)
        for seed in range(args.seeds)
    ]
    figures = {name: [getattr(run, name) for run in runs] for name in FIGURES}
    figures |= {names[label]: [run.f1_by_label[label] for run in runs] for label in runs[0].f1_by_label}
    return {name: float(np.mean(values)) for name, values in figures.items() if None not in values}


def leave_out(
    corpus: Corpus, truth: NDArray[np.int64], label: int, recipe: Recipe, questions: int
) -> dict[str, float]:
    """What this activity is shown as when it first occurs, and how soon it is asked about."""
    later = np.arange(len(truth)) >= 2 * len(truth) // 3
    first, both = (np.flatnonzero(rows) for rows in (~later & (truth != label), later | (truth != label)))
    model = train(take(corpus, first), [], recipe)
    *_, (statements, labeller) = interview(model, truth[first], questions)
    rest, new = take(corpus, np.flatnonzero(later)), truth[later] == label
    said = labeller.label(rest)

    model = train(take(corpus, both), statements, recipe, previous=(model, labeller))
    steps = list(interview(model, truth[both], FURTHER_QUESTIONS, earlier=statements))
    (_, unasked), (more, _) = steps[0], steps[-1]
    answers = [statement.label for statement in more[len(statements) :]]
    return {
        "unnamed": float(np.mean(said.labels[new] == UNNAMED)),
        "sure_and_wrong": float(np.mean(said.sure[new])),
        "sure_and_wrong_after_training": float(np.mean(unasked.label(rest).sure[new])),
        "asked_first": answers[:1] == [label],
        "asked_soon": label in answers,
        "questions_about_it": answers.count(label),
    }


def show(name: str, figures: dict[str, float]) -> None:
    print(name, *(f"{figure}={value:.3f}" for figure, value in figures.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--recipe", choices=RECIPES, default="light")
    parser.add_argument("--questions", type=int, default=30)
    parser.add_argument("--wrong", type=float, default=0, help="share of questions that get a false activity")
    parser.add_argument("--seeds", type=int, default=3, help="runs a home; the product trains with seed 0")
    parser.add_argument("--retrain", action="store_true", help="also see how many right names are kept")
    parser.add_argument("--leave-out", action="store_true")
    args = parser.parse_args()

    recipe, lines = RECIPES[args.recipe], []
    for home in args.homes:
        corpus, activities = cached_corpus(home, list(recipe.streams), args.cache)
        if not args.leave_out:
            lines.append(score(corpus, activities, recipe, args))
            show(home.name, lines[-1])
            continue
        truth, names = number_activities(activities)
        for label in np.flatnonzero(np.bincount(truth[2 * len(truth) // 3 :]) >= LEAST_NEW_CELLS).tolist():
            if label != QUIET:
                lines.append(leave_out(corpus, truth, label, recipe, args.questions))
                show(f"{home.name} {names[label]}", lines[-1])
    show("mean", {name: float(np.mean([line[name] for line in lines if name in line])) for name in lines[0]})


if __name__ == "__main__":
    main()
