from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from pydantic import BaseModel, ValidationError

from app import clock
from app.accounts.service import digest
from app.alerts import channels, outbox, service, targets
from app.alerts.explaining import explain
from app.alerts.limits import Limits
from app.alerts.models import Channel, Rule
from app.alerts.targets import Hours
from app.errors import Refusal
from app.homes import service as homes
from app.homes.access import Access, MayAttend, MayManage, MaySee
from app.language import _
from app.recordings.start_time import read_time
from app.routine.hearing import hearing
from app.store import Db
from app.web import MAX_ID, Database, Id, Text, Ticked, redirect, render

router = APIRouter()


async def _filled(request: Request) -> dict[str, str]:
    """The fields of a form that are not empty."""
    return {name: value for name, value in (await request.form()).items() if value and isinstance(value, str)}


Filled = Annotated[dict[str, str], Depends(_filled)]


@router.get("/homes/{home_id}/alerts")
def show_alerts(
    request: Request,
    db: Database,
    access: MaySee,
    before: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None,
) -> Response:
    home, settings = access.home, db.store.settings
    alerts = service.alerts_of(db, home, before)
    return render(
        request,
        "alerts/page.html",
        standing=service.standing(db, home),
        past=[alert for alert in alerts if alert.closed_at],
        older=alerts[-1].id if len(alerts) == service.PAGE else None,
        is_paging=before is not None,
        explanation=explain(db, home),
        channels=channels.offered(settings, access.person.is_admin),
        # The same after a reload, since a phone leaves the page to subscribe to it.
        topic=f"homehum-{digest(f'topic {request.state.secret}')[:16]}",
        hearing=hearing(db, [home])[home.id],
        ntfy_server=channels.ntfy_server(settings),
        has_other_homes=sum(not one.is_sample for one in homes.homes_of(db, access.person)) > 1,
        **_targets(db, access),
    )


@router.post("/homes/{home_id}/alerts/{alert_id}/seen")
def see_to(
    request: Request,
    db: Database,
    access: MayAttend,
    alert_id: Id,
    back: Annotated[Literal["today", "alerts", "inbox"], Form()] = "alerts",
) -> Response:
    service.see_to(db, access.home, access.person, alert_id)
    here = f"/homes/{access.home.id}"
    return redirect(request, {"today": here, "alerts": f"{here}/alerts", "inbox": "/homes"}[back])


@router.post("/homes/{home_id}/away")
def go_away(request: Request, db: Database, access: MayAttend, until: Text = "") -> Response:
    service.go_away(db, access.home, access.person, read_time(until, access.home.zone))
    return _back(request, access)


@router.post("/homes/{home_id}/away/end")
def come_back(request: Request, db: Database, access: MayAttend) -> Response:
    service.come_back(db, access.home)
    return _back(request, access)


@router.get("/homes/{home_id}/alerts/rules")
def show_rules(request: Request, db: Database, access: MayManage) -> Response:
    return render(request, "alerts/rules.html", explanation=explain(db, access.home))


@router.post("/homes/{home_id}/alerts/rules")
def save_rules(request: Request, db: Database, access: MayManage, form: Filled) -> Response:
    modes = {mode: [rule for rule in Rule if form.get(rule) == mode] for mode in ("off", "by_hand")}
    service.set_limits(db, access.home, _read(Limits, {**form, **modes}))
    return _back(request, access)


@router.get("/homes/{home_id}/targets/{target_id}")
def target_state(request: Request, db: Database, access: MaySee, target_id: Id) -> Response:
    """The line under a target, which asks again while a message waits."""
    context = _targets(db, access)
    listed = next((one for one in context["targets"] if one.target.id == target_id), None)
    return render(request, "alerts/target_state.html", listed=listed, **context)


@router.post("/homes/{home_id}/targets")
def add_target(
    request: Request,
    db: Database,
    access: MayAttend,
    form: Filled,
    channel: Annotated[Channel, Form()],
    address: Text = "",
    everywhere: Ticked = False,
) -> Response:
    target = targets.add_target(db, access, channel, address, _read(Hours, form), everywhere)
    if target.delivered_at is None:
        targets.send_test(db, access, target.id)
    return _back(request, access)


@router.post("/homes/{home_id}/targets/{target_id}")
def change_target(request: Request, db: Database, access: MayAttend, target_id: Id, form: Filled) -> Response:
    targets.change_target(db, access, target_id, _read(Hours, form))
    return _back(request, access)


@router.post("/homes/{home_id}/targets/{target_id}/test")
def send_test(request: Request, db: Database, access: MayAttend, target_id: Id) -> Response:
    targets.send_test(db, access, target_id)
    return _back(request, access)


@router.post("/homes/{home_id}/targets/{target_id}/remove")
def remove_target(request: Request, db: Database, access: MayAttend, target_id: Id) -> Response:
    targets.remove_target(db, access, target_id)
    return _back(request, access)


def _targets(db: Db, access: Access) -> dict[str, Any]:
    listed = targets.targets_of(db, access.home)
    quiet = {one.target.id for one in listed if outbox.is_quiet(one.target, clock.now())}
    return {"targets": listed, "quiet": quiet, "problems": channels.PROBLEMS}


def _read[Model: BaseModel](model: type[Model], form: dict[str, Any]) -> Model:
    try:
        return model.model_validate({name: form[name] for name in model.model_fields if name in form})
    except ValidationError as error:
        typed = str(error.errors()[0]["input"])[:40]
        raise Refusal(_("“%(typed)s” is not a time or a number that is allowed here.", typed=typed)) from None


def _back(request: Request, access: Access) -> Response:
    # No fragment: to the browser that would be a jump within the page, and no reload.
    return redirect(request, f"/homes/{access.home.id}/alerts")
