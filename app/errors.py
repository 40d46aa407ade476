"""Refusals: errors whose message is written for the person who caused them."""

from app.language import _


class Refusal(Exception):
    status = 422
    field: str | None = None  # the part of the request that another value would mend


class NotSignedIn(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class TimedOut(Refusal):
    status = 408


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Unavailable(Refusal):
    """The same request will work later."""

    status = 503

    def __init__(self, message: str, retry_after_s: int) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class Busy(Unavailable):
    status = 429


def found[T](row: T | None) -> T:
    if row is None:
        raise NotFound(_("There is nothing at this address, or you have no access to it."))
    return row
