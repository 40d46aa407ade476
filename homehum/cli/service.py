"""`service install` and `service remove`: homehum under systemd."""

import os
import pwd
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
lazy from http.client import HTTPConnection, HTTPException

import click

from homehum.cli.options import open_store
from homehum.cli.serving import address_of, greeting, server_options

UNIT = Path("/etc/systemd/system/homehum.service")
START_WAIT_S = 120.0  # a small computer's first start compiles all of Python's files

_TEMPLATE = """\
[Unit]
Description=homehum
Wants=network-online.target
After=network-online.target time-sync.target postgresql.service redis-server.service
RequiresMountsFor={data}
# Never give up: nobody is there to start it again.
StartLimitIntervalSec=0

[Service]
User={user}
ExecStart={command}
Restart=always
RestartSec=5
# The web process stops its workers itself, and replaces one that runs out of memory.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=30
# The log is on standard error. A set-up link must stay out of the journal.
StandardOutput=null
StandardError=journal
# A core dump could hold sound that is not yet scrambled.
LimitCORE=0
NoNewPrivileges=yes
ProtectSystem=full

[Install]
WantedBy=multi-user.target
"""


@click.group()
def service() -> None:
    """Run homehum from boot, with systemd."""


@service.command()
@server_options
@click.option("--print", "only_print", is_flag=True, help="Print the unit file, and change nothing.")
def install(data: Path, port: int, host: str, root_path: str, only_print: bool) -> None:
    """Install the service and start it, as the user who runs this. It asks sudo for what it needs.

    The HOMEHUM_ variables that are set now are kept in the data folder. Run it again to change anything.
    """
    if not port:
        raise click.BadParameter("A service needs a port that stays the same.", param_hint="--port")
    options = ["--data", str(data.resolve()), "--host", host, "--port", str(port)]
    options += ["--root-path", root_path] if root_path else []
    unit = _TEMPLATE.format(
        user=pwd.getpwuid(os.geteuid()).pw_name,
        data=_quoted(str(data.resolve())),
        command=" ".join(
            _quoted(word).replace("$", "$$")
            for word in [sys.executable, "-P", "-m", "homehum", "serve", *options]
        ),
    )
    if only_print:
        return click.echo(unit, nl=False)
    store = open_store(data)
    url = address_of(store.settings, host, port, root_path)
    _as_root("systemctl", "daemon-reload")  # first, so that a machine without systemd is left as it was
    store.settings.keep_environment()
    _as_root("install", "--mode=644", "/dev/stdin", str(UNIT), given=unit)
    _as_root("systemctl", "enable", UNIT.name)
    _as_root("systemctl", "restart", UNIT.name)
    _await_health({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
    click.echo(f"homehum runs, and starts at boot. Its log: journalctl -u {UNIT.stem}")
    return click.echo(greeting(store, url))


@service.command()
def remove() -> None:
    """Stop the service and take it away. The data folder stays."""
    if not UNIT.exists():
        raise click.ClickException("The service is not installed.")
    _as_root("systemctl", "disable", "--now", UNIT.name)
    _as_root("rm", str(UNIT))
    _as_root("systemctl", "daemon-reload")


def _quoted(word: str) -> str:
    """As one word of a unit file, in which a percent sign begins a variable."""
    if not word.isprintable():
        raise click.ClickException(f"{word!r} cannot be written in a unit file.")
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _as_root(*command: str, given: str = "") -> None:
    words = ["sudo", *command] if os.geteuid() else command
    try:
        subprocess.run(words, input=given, text=True, check=True)
    except OSError, subprocess.CalledProcessError:
        raise click.ClickException(
            f"“{' '.join(words)}” failed. The service needs systemd, and a user who may use sudo."
        ) from None


def _await_health(host: str, port: int) -> None:

    deadline = time.monotonic() + START_WAIT_S
    while time.monotonic() < deadline:
        with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=5)) as connection:
            connection.request("GET", "/healthz")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.2)
    raise click.ClickException(
        f"The service is installed, but does not answer. See journalctl -u {UNIT.stem}"
    )
