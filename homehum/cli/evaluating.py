"""`evaluate`: the paper's experiments on a folder of labelled sound."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

EXTRA = ("matplotlib", "tqdm")
USUAL_JOBS = 4  # at most; each one that runs a codec holds a copy of it

_FOLDER = click.Path(file_okay=False, path_type=Path)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise ValueError(f"“{name}” is not a time zone such as Europe/Brussels.") from None


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--recipe", default="standard", help="standard, light, paper, paper-mimi, or a recipe file.")
@click.option("--out", type=_FOLDER, default="evaluation", help="Where report.html and results.json go.")
@click.option(
    "--labels",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The table of labels, unless it is FOLDER's meta.txt or its one CSV file.",
)
@click.option("--array", help="A preset or a list of [x, y] in metres, unless FOLDER has array.txt.")
@click.option("--node", type=int, help="Which of DCASE's microphone arrays to read.  [default: 2]")
@click.option(
    "--timezone",
    type=_zone,
    metavar="NAME",
    default="UTC",
    help="Of the times that name none, such as Europe/Brussels.",
)
@click.option(
    "--absence", multiple=True, default=["absence", "quiet"], help="An activity that means nobody is there."
)
@click.option("--folds", default="segment", help="segment, episode, or a table of file and fold.")
@click.option("--scramble", is_flag=True, help="Scramble the sound first, as a live home does.")
@click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, help="The same seed gives the same figures."
)
@click.option("--repeats", type=click.IntRange(1, 100), default=3, help="Runs of each method, and chains.")
@click.option(
    "--memory", "memory_gb", type=click.FloatRange(0), default=4.0, help="GB for methods on frames."
)
@click.option(
    "--jobs", type=click.IntRange(1), default=min(os.cpu_count() or 1, USUAL_JOBS), help="Processes."
)
@click.option("--cache", type=_FOLDER, help="Where finished work is kept.  [default: OUT/cache]")
@click.option("--check", is_flag=True, help="Check the input, say what it holds, and stop.")
def evaluate(
    folder: Path,
    recipe: str,
    out: Path,
    labels: Path | None,
    array: str | None,
    node: int | None,
    timezone: ZoneInfo,
    absence: tuple[str, ...],
    cache: Path | None,
    check: bool,
    **options: Any,
) -> None:
    """Run the paper's experiments on the labelled sound in FOLDER. A stopped run goes on where it was."""
    if missing := [name for name in EXTRA if find_spec(name) is None]:
        raise click.ClickException(
            f"This command needs {', '.join(missing)}. Install homehum with its “evaluate” extra: "
            "pip install '.[evaluate]' in its folder."
        )
    import sqlite3

    from app.settings import Settings
    from worker.acoustics.codecs import CodecUnavailable
    from worker.evaluation import planning
    from worker.evaluation.dataset import BadInput
    from worker.evaluation.reading import Source
    from worker.evaluation.report import text

    cache = cache or out / "cache"
    try:
        out.mkdir(parents=True, exist_ok=True)
        source = Source(folder, labels, array, node, timezone, absence)
        chosen = planning.Options(model_folders=Settings().model_folders, **options)
        plan = planning.make_plan(source, recipe, chosen, cache)
        click.echo(text.introduction(planning.describe(plan)))
        if check:
            return
        from worker.evaluation import run  # scikit-learn and matplotlib take seconds to load

        results = run.evaluate(plan, cache)
        run.write_results(results, out)
    except (BadInput, CodecUnavailable, OSError) as error:
        raise click.ClickException(str(error)) from None
    except sqlite3.DatabaseError as error:
        raise click.ClickException(f"The cache in {cache} cannot be used: {error}.") from None
    click.echo(f"\n{text.scores(results)}\n\nThe report is {out / 'report.html'}, beside results.json.")
