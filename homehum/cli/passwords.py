"""`reset-password`."""

from pathlib import Path

import click

from homehum.cli.options import data_option, open_store
lazy from app.accounts.resets import issue_by_login
lazy from app.errors import Refusal


@click.command()
@click.argument("login")
@click.option("--lost-phone", is_flag=True, help="Also turn off their two-step sign-in.")
@data_option
def reset_password(login: str, lost_phone: bool, data: Path) -> None:
    """Print a link with which the person who signs in as LOGIN chooses a new password."""

    store = open_store(data)
    with store.session() as db:
        try:
            secret = issue_by_login(db, login, lost_phone)
        except Refusal as error:
            raise click.ClickException(str(error)) from None
    if not store.settings.public_url:
        click.echo("Put homehum's address in front of this, or set HOMEHUM_PUBLIC_URL:", err=True)
    click.echo(f"{store.settings.public_url or ''}/reset/{secret}")
