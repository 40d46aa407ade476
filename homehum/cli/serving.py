"""`serve`, `demo`, `worker` and `token`."""

import gc
import os
import re
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from homehum.cli.options import data_option, open_store

if TYPE_CHECKING:
    from app.settings import Settings
    from app.store import Store

KEEP_ALIVE_S = 130  # longer than a proxy keeps an idle connection, or it may send on one that is closing


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--root-path",
            default="",
            help="The path under which a proxy serves homehum.  [default: that of HOMEHUM_PUBLIC_URL]",
        ),
        click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other devices in."),
        click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True),
        data_option,
    ):
        command = option(command)
    return command


@click.command()
@server_options
@click.option("--no-workers", is_flag=True, help="Leave all jobs and alerts to `homehum worker`.")
def serve(data: Path, port: int, host: str, root_path: str, no_workers: bool) -> None:
    """Run the web process and its workers."""
    _serve(data, host, port, root_path, with_workers=not no_workers)


@click.command()
@server_options
def demo(data: Path, port: int, host: str, root_path: str) -> None:
    """Run homehum with a sample home of synthetic sound."""
    _serve(data, host, port, root_path, with_sample=True)


@click.command()
@data_option
@click.option("--check", is_flag=True, help="Start none, and fail unless this machine's are reporting.")
def worker(data: Path, check: bool) -> None:
    """Run workers, with no web process."""
    if check:
        from app.jobs import roster

        with open_store(data).session() as db:
            if missing := roster.missing_queues(db, socket.gethostname()):
                raise click.ClickException(f"No worker of this machine reports for: {', '.join(missing)}.")
        return
    with _loading():
        from homehum.cli.supervisor import workers

        store = open_store(data)
    _exit_on_signals()
    with workers(store):
        signal.pause()


@click.command()
@data_option
def token(data: Path) -> None:
    """Print a new API token of the first admin."""
    from app.accounts.models import TokenKind
    from app.accounts.service import first_admin, issue_token

    with open_store(data).session() as db:
        click.echo(issue_token(db, first_admin(db), TokenKind.API, "homehum token"))


def address_of(settings: Settings, host: str, port: int, root_path: str) -> str:
    """Where people reach the server. Its path is the one to serve under."""
    from app.settings import SUB_PATH

    root_path = f"/{root_path.strip('/')}".rstrip("/")
    if not re.fullmatch(SUB_PATH, root_path):
        raise click.ClickException("--root-path takes a path of letters and digits, such as /homehum.")
    if settings.public_url and root_path not in ("", settings.public_path):
        raise click.ClickException(f"HOMEHUM_PUBLIC_URL must end in {root_path}, or its links lead nowhere.")
    reachable = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, f"[{host}]" if ":" in host else host)
    return settings.public_url or f"http://{reachable}:{port}{root_path}"


def greeting(store: Store, url: str) -> str:
    from app.accounts.models import TokenKind
    from app.accounts.service import first_admin, issue_token

    with store.session() as db:
        if (admin := first_admin(db)).login:
            return f"homehum is at {url}"
        secret = issue_token(db, admin, TokenKind.SETUP)
    return f"Open this link to set up the first admin:\n\n    {url}/setup/{secret}\n"


def _serve(
    data: Path, host: str, port: int, root_path: str, with_workers: bool = True, with_sample: bool = False
) -> None:
    with _loading():
        import uvicorn

        from app.logs import start_discreet_log
        from app.main import create_app
        from homehum.cli.supervisor import workers

        store = open_store(data)
    with _listener(host, port) as listener:
        url = address_of(store.settings, host, listener.getsockname()[1], root_path)
        if with_sample:
            _add_sample(store)
        click.echo(greeting(store, url))
        config = uvicorn.Config(
            create_app(store, urlsplit(url).path, watched=True),
            log_config=None,
            access_log=False,  # set-up links and invitations hold a secret in their address
            forwarded_allow_ips=store.settings.trusted_proxies,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=5,
        )
        start_discreet_log()
        _exit_on_signals()
        with workers(store) if with_workers else nullcontext():
            uvicorn.Server(config).run([listener])


@contextmanager
def _loading() -> Iterator[None]:
    """Around the imports of a process that runs for long."""
    for library in ("OMP", "OPENBLAS", "MKL"):  # processes run side by side, so threads would only fight
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        # Or each full collection walks all that was imported: it takes 0.1 s, and unshares a fork's memory.
        gc.freeze()
        gc.set_threshold(5_000)  # a page over a year makes many small objects, and none is in a cycle
        gc.enable()


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
    os.register_at_fork(after_in_child=listener.close)  # a worker must not hold the port of a dead server
    return listener


def _add_sample(store: Store) -> None:
    from tzlocal import get_localzone_name

    from app.accounts.service import first_admin
    from app.homes.service import sample_home

    with store.session() as db:
        sample_home(db, first_admin(db), get_localzone_name() or "UTC")


def _exit_on_signals() -> None:
    """Leave by an exception, so that the workers are stopped on the way out."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
