"""What a person may do in one home. Every route about a home names one of these permissions."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Request
from sqlmodel import select

from app.accounts.access import Caller
from app.accounts.models import Person
from app.errors import Forbidden, found
from app.homes.models import Home, Member, Role
from app.language import N_, _
from app.store import Db
from app.web import Database, Id

Permission = Literal["status", "see", "attend", "answer", "correct", "pause", "decide", "manage", "retrain"]

_DENIALS: dict[Permission, str] = {
    "see": N_("Only the people of this home may see it. Being an admin is not enough."),
    "attend": N_("Only the people of this home may do this, and not on the paired tablet."),
    "answer": N_("You may not hear this home's clips or answer its questions. Its manager can allow it."),
    "correct": N_("Only the family and the home's manager may change its timeline."),
    "pause": N_("Only the resident and the home's manager may pause listening."),
    "decide": N_("Only the resident and the home's manager may do this, and not on the paired tablet."),
    "manage": N_("Only the home's manager may do this."),
    "retrain": N_("Only an admin may do this."),
}


@dataclass(frozen=True)
class Access:
    home: Home
    person: Person
    member: Member | None  # None for an admin who is not one of the home's people

    def may(self, permission: Permission) -> bool:
        member = self.member
        if permission == "retrain":
            return self.person.is_admin
        if member is None:
            return permission == "status"
        allowed = {
            "status": True,
            "see": True,
            "attend": not self.person.is_tablet,  # to alerts
            "answer": member.role != Role.CAREGIVER or member.may_hear,
            "correct": member.role == Role.FAMILY,
            "pause": member.role == Role.RESIDENT,
            # Consent, export and erasure. Any visitor can pick up a tablet.
            "decide": member.role == Role.RESIDENT and not self.person.is_tablet,
            "manage": False,
        }
        return member.is_manager or allowed[permission]

    def require(self, permission: Permission) -> Access:
        if not self.may(permission):
            raise Forbidden(_(_DENIALS[permission]))
        return self


def access_to(db: Db, person: Person, home_id: int) -> Access:
    """To a stranger, a home that exists looks the same as one that does not."""
    member = db.exec(select(Member).where(Member.home_id == home_id, Member.person_id == person.id)).first()
    return Access(found(db.get(Home, home_id) if member or person.is_admin else None), person, member)


@dataclass(frozen=True)
class Needs:
    permission: Permission

    def __call__(self, request: Request, db: Database, person: Caller, home_id: Id) -> Access:
        access = request.state.access = access_to(db, person, home_id)
        return access.require(self.permission)


MayReadStatus = Annotated[Access, Depends(Needs("status"))]
MaySee = Annotated[Access, Depends(Needs("see"))]
MayAttend = Annotated[Access, Depends(Needs("attend"))]
MayAnswer = Annotated[Access, Depends(Needs("answer"))]
MayCorrect = Annotated[Access, Depends(Needs("correct"))]
MayPause = Annotated[Access, Depends(Needs("pause"))]
MayDecide = Annotated[Access, Depends(Needs("decide"))]
MayManage = Annotated[Access, Depends(Needs("manage"))]
MayRetrain = Annotated[Access, Depends(Needs("retrain"))]
