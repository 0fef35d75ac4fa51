"""What every page has at hand: the terminal, the operator, and the ways to answer."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, cast

from flask import current_app, g, redirect, request, url_for
from werkzeug import Response

from trilatch.console.logins import Login, Logins
from trilatch.console.update_check import UpdateCheck
from trilatch.site.site import Site
from trilatch.terminal.enrollment import Enrollment
from trilatch.terminal.service import Terminal

LINES_AT_ONCE = 500  # of a download; one write for each line would be most of its cost


@dataclass
class Console:
    terminal: Terminal
    logins: Logins
    update_check: UpdateCheck = field(default_factory=UpdateCheck)
    enrollment: Enrollment | None = None  # the latest that was begun here
    events: Counter[str] = field(default_factory=Counter)  # by kind, since the console started


def console() -> Console:
    return cast(Console, current_app.extensions["console"])


def site() -> Site:
    return console().terminal.site


def login() -> Login:
    return cast(Login, g.login)


def actor() -> str:
    return login().operator.actor


def client_address() -> str:
    return request.remote_addr or "nowhere"


def confirm_password() -> None:
    """For what would give a passer-by at an open browser lasting access."""
    console().logins.check_password(login().operator.name, request.form["password"], client_address())


def tell(text: str, tone: str = "good") -> None:
    login().messages.append((tone, text))


def go_to(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), 303)


def csv_download(name: str, lines: Iterable[str]) -> Response:
    rest = iter(lines)
    blocks = iter(lambda: "".join(islice(rest, LINES_AT_ONCE)), "")
    response = Response(blocks, mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response
