"""The door as it is now, and the operator's three overrides."""

from flask import Blueprint, render_template
from werkzeug import Response

from trilatch.console.context import actor, console, go_to, site

LATEST_EVENTS = 10

routes = Blueprint("door", __name__)


@routes.get("/")
def overview() -> str:
    return render_template(
        "door.html",
        status=console().terminal.status(),
        events=site().log.search(limit=LATEST_EVENTS),
        people=len(site().people.snapshot().entries),
        clock_doubt=site().clock.doubt(),
        unlock_seconds=site().config.door.unlock_seconds,
    )


@routes.post("/door/unlock")
def unlock() -> Response:
    console().terminal.unlock(actor())
    return go_to(".overview")


@routes.post("/door/lockdown")
def lock_down() -> Response:
    console().terminal.lock_down(actor())
    return go_to(".overview")


@routes.post("/door/release")
def release() -> Response:
    console().terminal.release(actor())
    return go_to(".overview")
