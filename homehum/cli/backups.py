"""`backup` and `restore`."""

from pathlib import Path

import click

from homehum.cli.options import data_option, explained, open_store, require_data_folder
lazy from app.backups import restoring
lazy from app.backups.service import back_up


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_option
@click.option("--force", is_flag=True, help="Replace FILE, once the new backup is whole.")
def backup(file: Path, data: Path, force: bool) -> None:
    """Write everything but uncounted audio into one ZIP file. homehum may be running."""

    if file.exists() and not force:
        raise click.ClickException(f"{file} exists. Give another name, or --force.")
    if not file.parent.is_dir():
        raise click.ClickException(f"There is no folder {file.parent}.")
    with explained():
        require_data_folder(data)
        with open_store(data).session() as db:
            click.echo(f"Wrote {file}, {back_up(db, file).size / 1e6:.1f} MB.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_option
def restore(file: Path, data: Path) -> None:
    """Fill an empty data folder, or an empty PostgreSQL database, from a backup."""

    with explained():
        restored = restoring.restore(open_store(data), file)
    click.echo(f"Restored {restored.homes} {'home' if restored.homes == 1 else 'homes'}.")
    if restored.uncounted:
        click.echo(
            f"{restored.uncounted} segments of up to 10 s had not been counted, and a backup holds no audio. "
            "Their time shows as not listening until it is sent again."
        )
