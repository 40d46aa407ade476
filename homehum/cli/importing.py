"""`import`: a folder of recordings and sensor histories into a home."""

import re
import time
from pathlib import Path

import click

from homehum.cli.options import data_option, open_store
lazy from app.errors import Refusal, TooLarge, Unavailable
lazy from app.homes.models import Home, Source
lazy from app.homes.service import find_source
lazy from app.language import format_duration
lazy from app.recordings.intake import Receipt, check_room, take_file
lazy from app.sensors import intake
lazy from app.sensors.history_files import tells_of_sensors
lazy from app.sensors.intake import check_size, open_file
lazy from app.sheets.tables import BadTable
lazy from app.store import Db

SUFFIXES = re.compile(
    r"\.(3ga|3gpp?|aac|aiff?|amr|bwf|caf|flac|m4a|mka|mp[34]|og[ag]|opus|w64|wave?|web[am])", re.I
)
TABLES = (".csv", ".tsv", ".txt")


@click.command("import")
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--home",
    "home_id",
    type=click.IntRange(1, 2**31 - 1),
    required=True,
    help="The number in the home's address.",
)
@click.option("--source", help="The source's name, where the home has several.")
@data_option
def import_(folder: Path, home_id: int, source: str | None, data: Path) -> None:
    """Take in every recording and sensor history in FOLDER and below it. The files are left as they are."""

    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not _is_hidden(path.relative_to(folder))
    ]
    files = [folder] if folder.is_file() else [path for path in found if _is_wanted(path)]
    if not files:
        raise click.ClickException(f"There are no audio files and no sensor histories in {folder}.")
    kept = events = taken = refused = 0
    with open_store(data).session() as db:
        if (home := db.get(Home, home_id)) is None:
            raise click.ClickException(f"There is no home {home_id} in {data}.")
        try:
            into = find_source(db, home, source)
        except Refusal as error:
            raise click.ClickException(str(error)) from None
        for number, path in enumerate(files, 1):
            place = f"[{number}/{len(files)}] {click.format_filename(path)}"
            try:
                if path.suffix.lower() in TABLES:
                    new = _take_history(db, home, path, place)
                    events, taken = events + new, taken + bool(new)
                else:
                    receipt = _take(db, home, into, path)
                    kept, taken = kept + receipt.kept, taken + bool(receipt.id)
                    click.echo(f"{place}: {receipt.note}")
            except (Refusal, OSError) as error:
                db.rollback()
                refused += 1
                click.echo(f"{place}: refused. {error}", err=True)
    others = max(0, len(found) - len(files))
    amounts = f"{format_duration(kept)} of sound" + (f", {events} sensor events" if events else "")
    click.echo(
        f"{taken} taken ({amounts}), {len(files) - taken - refused} with nothing new, {refused} refused, "
        f"{others} passed over as not audio or sensors. `homehum serve` analyses them while it runs."
    )
    raise SystemExit(1 if refused else 0)


def _is_hidden(path: Path) -> bool:
    """A Mac leaves a “._” twin beside each file on a memory card, and deleted files in “.Trashes”."""
    return any(part.startswith(".") for part in path.parts)


def _is_wanted(path: Path) -> bool:
    """A card of recordings may hold notes and labels too, which are not for us to refuse."""

    if path.suffix.lower() not in TABLES:
        return bool(SUFFIXES.fullmatch(path.suffix))
    try:
        check_size(path.stat().st_size)
        return tells_of_sensors(open_file(path.name, path.read_bytes()))
    except BadTable:
        return False
    except OSError, TooLarge:
        return True  # so that it is reported in its turn


def _take_history(db: Db, home: Home, path: Path, place: str) -> int:
    """Gives the number of new events."""

    intake.check_room(db, home)
    intake.check_size(path.stat().st_size)
    receipt = intake.take_file(db, home, intake.open_file(path.name, path.read_bytes()))
    click.echo(f"{place}: {receipt.summary}")
    for row, reason in receipt.rejected:
        click.echo(f"{click.format_filename(path)}, line {row}: {reason}", err=True)
    return receipt.accepted


def _take(db: Db, home: Home, source: Source, path: Path) -> Receipt:

    while True:
        try:
            check_room(db, home)
            with path.open("rb") as file:
                return take_file(db, home, source, file, path.name)
        except Unavailable as error:
            click.echo(f"{error} Waiting; is `homehum serve` running?", err=True)
            time.sleep(error.retry_after_s)
