"""What the subcommands share."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
lazy from pydantic import ValidationError
lazy from sqlalchemy.exc import DatabaseError

lazy from app.backups.service import upgrade
lazy from app.databases import FILE
lazy from app.errors import Refusal
lazy from app.outages import Outage, one_line
lazy from app.settings import SETTINGS_FILE, Settings
lazy from app.store import Store


def _not_as_root(_context: click.Context, _option: click.Parameter, data: Path) -> Path:
    if os.geteuid() == 0 and data.exists() and (owner := data.stat().st_uid):
        user = next((one.pw_name for one in pwd.getpwall() if one.pw_uid == owner), owner)
        raise click.ClickException(
            f"{data} belongs to the user {user}, who could not read what root writes there. "
            "Run this as that user."
        )
    return data


data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="data",
    show_default=True,
    envvar="HOMEHUM_DATA",
    callback=_not_as_root,
    help="The folder that holds everything homehum stores.",
)


def open_store(data: Path) -> Store:
    """The data folder, made as needed, and its database, backed up and migrated as needed."""

    os.umask(0o077)  # no other user of this computer may read a clip or the database
    with explained():
        store = Store(Settings(data=data))
        if store.settings.redis_url:
            import redis  # noqa: F401  (or its absence would show only as workers that keep dying)
        upgrade(store)
    return store


def require_data_folder(data: Path) -> None:
    """A mistyped folder must not give a fine backup, or a clean bill of health, of nothing."""

    if not (Settings(data=data).database_url or (data / FILE).is_file()):
        raise click.ClickException(f"{data} is no data folder of homehum's. Name it with --data.")


@contextmanager
def explained() -> Iterator[None]:
    """End the command with one line where the cause is a setting, a file or a service."""

    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        names = [str(name).upper().removeprefix("HOMEHUM_") for name in problem["loc"][:1]]
        setting = "".join(f"HOMEHUM_{name}: " for name in names)
        if problem["type"] == "extra_forbidden":
            raise click.ClickException(
                f"{setting}{SETTINGS_FILE} names a setting that homehum lacks."
            ) from None
        raise click.ClickException(setting + problem["msg"].removeprefix("Value error, ")) from None
    except (Refusal, OSError, Outage) as error:
        raise click.ClickException(str(error).partition("\n")[0]) from None
    except ModuleNotFoundError as error:
        raise click.ClickException(f"{error}. PostgreSQL, Redis and S3 need homehum[agency].") from None
    except DatabaseError as error:
        raise click.ClickException(f"The database cannot be used. {one_line(error)}") from None
