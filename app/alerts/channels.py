"""The way out, through Apprise. A URL may hold a password, so none is shown, logged or quoted in an error."""

import logging
import re
from enum import StrEnum
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

lazy from apprise import Apprise, AppriseAsset, NotifyBase

from app import clock
from app.alerts.models import Channel
from app.alerts.outbox import ATTEMPT
from app.errors import Refusal
from app.language import N_, _
from app.settings import Settings

MAX_URL = 2000  # characters
MIN_TOPIC = 12  # characters; whoever guesses a topic on an open ntfy server can read it
# Narrower than the standard allows: no comma, space or bracket can bring in a second recipient.
_MAIL = re.compile(r"[\w.+'-]{1,64}@(?:[a-z0-9-]{1,63}\.){1,8}[a-z0-9-]{2,63}", re.ASCII | re.IGNORECASE)
_TOPIC = re.compile(rf"[\w-]{{{MIN_TOPIC},64}}", re.ASCII)

# Its warnings quote URLs and the servers' replies. A filter, unlike `disabled`, outlasts `dictConfig`.
logging.getLogger("apprise").addFilter(lambda _record: False)


class Problem(StrEnum):
    UNREACHABLE = "unreachable"
    SLOW = "slow"
    NOT_SET_UP = "not_set_up"
    FAULT = "fault"


PROBLEMS = {
    Problem.UNREACHABLE: N_("The server could not be reached, or it refused the message."),
    Problem.SLOW: N_("The server did not answer in time."),
    Problem.NOT_SET_UP: N_("The server for this kind of message is not set up properly. Ask the admin."),
    Problem.FAULT: N_("homehum could not write the message. The admin can see why in the log."),
}


def offered(settings: Settings, is_admin: bool) -> list[Channel]:
    usable = {Channel.MAIL: settings.mail_url, Channel.NTFY: settings.ntfy_url, Channel.URL: is_admin}
    return [channel for channel in Channel if usable[channel]]


def ntfy_server(settings: Settings) -> str:
    """Its host and port without the password, for those who subscribe to a topic on it."""
    return urlsplit(settings.ntfy_url or "").netloc.rpartition("@")[2]


def service_of(settings: Settings, channel: Channel, address: str) -> str:
    """The name of the service that an address leads to. Refuses one that leads nowhere."""
    if channel == Channel.MAIL and not _MAIL.fullmatch(address):
        raise Refusal(_("Give one e-mail address, such as anna@example.org."))
    if channel == Channel.NTFY and not _TOPIC.fullmatch(address):
        raise Refusal(_("A topic has %(least)d to 64 letters, digits, - or _.", least=MIN_TOPIC))
    plugin = _plugin(settings, channel, address) if len(address) <= MAX_URL else None
    if plugin is not None:
        return "Webhook" if plugin.service_name == "JSON" else str(plugin.service_name)
    if channel == Channel.URL:
        raise Refusal(_("This is neither a webhook's address nor a URL that Apprise knows."))
    raise Refusal(_(PROBLEMS[Problem.NOT_SET_UP]))


def send(settings: Settings, channel: str, address: str, title: str, body: str, tone: str) -> Problem | None:
    """`tone` is one of Apprise's types: failure (which here means urgent), warning, success or info."""

    plugin = _plugin(settings, channel, address, is_urgent=tone == "failure")
    if plugin is None:
        return Problem.NOT_SET_UP
    with Apprise(plugin).notify(body, title, tone, "text", timeout=ATTEMPT / clock.SECOND) as result:
        return None if result else Problem.SLOW if result.timeout_count else Problem.UNREACHABLE


def _plugin(settings: Settings, channel: str, address: str, is_urgent: bool = False) -> NotifyBase | None:

    asset = AppriseAsset(
        app_id="homehum", app_desc="homehum", app_url="", image_url_mask="", image_url_logo="", language="en"
    )
    try:
        if channel == Channel.MAIL:
            urls = [_through(settings.mail_url, "", to=address, cc="", bcc="", format="text")]
        elif channel == Channel.NTFY:
            priority = "max" if is_urgent else "default"
            urls = [_through(settings.ntfy_url, address, to="", mode="private", priority=priority)]
        else:
            urls = [address, *_as_webhook(address)]
        return next((one for url in urls if (one := Apprise.instantiate(url, asset)) is not None), None)
    except ValueError:
        return None


def _through(server: str | None, path: str, **options: str) -> str:
    """The admin's URL, with this recipient in place of any that it names."""
    parts = urlsplit(server or "")
    query = {name: value for name, value in (dict(parse_qsl(parts.query)) | options).items() if value}
    return parts._replace(path=f"/{path}", query=urlencode(query, quote_via=quote)).geturl()


def _as_webhook(address: str) -> list[str]:
    """A plain web address gets JSON. Apprise passes on the parameters that begin with a minus."""
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https"):
        return []
    query = urlencode([(f"-{name}", value) for name, value in parse_qsl(parts.query)], quote_via=quote)
    return [parts._replace(scheme=parts.scheme.replace("http", "json"), query=query).geturl()]
