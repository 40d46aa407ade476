"""`doctor`."""

from pathlib import Path

import click

from homehum.cli.options import data_option, explained, open_store, require_data_folder
lazy from app.admin.checks import Level
lazy from app.settings import Settings
lazy from app.store import Store
lazy from homehum.cli.examination import examination

LABELS = (("ok", "green"), ("warning", "yellow"), ("FAILING", "red"))  # by level


@click.command()
@data_option
def doctor(data: Path) -> None:
    """Check this server, and say what to do. The exit status is 1 if something is failing."""

    worst = Level.FINE
    with explained():
        require_data_folder(data)
        store = Store(Settings(data=data))
        for finding in examination(store if store.check()["database"] else open_store(data)):
            label, colour = LABELS[finding.level]
            click.echo(f"{click.style(f'{label:8}', colour)}{finding.subject}: {finding.text}")
            if finding.advice:
                click.echo(f"{'':8}{finding.advice}")
            worst = max(worst, finding.level)
    raise SystemExit(worst == Level.FAILING)
