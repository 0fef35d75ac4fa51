"""Manage who may log in to the web console, and tokens for its metrics. There is no default password."""

import argparse

from trilatch.cli import options
from trilatch.commands import notice
from trilatch.console import accounts, address, certificate
from trilatch.site.site import Site

run = options.run_action


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    options.add_action(actions, "show", _show)
    named = {"invite": _invite, "password": _password, "remove": _remove, "token": _token, "revoke": _revoke}
    for name, action in named.items():
        options.add_action(actions, name, action).add_argument("name", metavar="NAME")


def _show(site: Site, arguments: argparse.Namespace) -> None:
    """Show the console's address, its operators and its tokens."""
    known, url, fingerprint = accounts.read(site), address.url(site.config.console), _fingerprint(site)
    operators = [{"name": each.name, "has_password": bool(each.password)} for each in known.operators.values()]
    tokens = [each.name for each in known.tokens.values()]
    rows = [("address", url if accounts.exist(site) else f"{url}, closed until someone is invited")]
    rows += [("certificate", fingerprint)] if fingerprint else []
    rows += [("operator" if each.password else "invited", each.name) for each in known.operators.values()]
    rows += [("token", name) for name in tokens]
    shown = {"url": url, "certificate": fingerprint, "operators": operators, "tokens": tokens}
    options.report(arguments, shown, options.columns(rows))


def _invite(site: Site, arguments: argparse.Namespace) -> None:
    """Print a link at which an operator chooses a password: their first, or one in place of a forgotten one."""
    fingerprint = _fingerprint(site)
    code = accounts.invite(site, arguments.name, options.operator())
    link = f"{address.url(site.config.console)}/login?invitation={code}"
    options.report(arguments, {"link": link, "certificate": fingerprint}, [link])
    notice("It works once, within a day, while the terminal is running.")
    if fingerprint:
        notice(f"The browser should show a certificate whose SHA-256 fingerprint is {fingerprint}.")


def _password(site: Site, arguments: argparse.Namespace) -> None:
    """Set an operator's password, which is asked for or read from standard input."""
    typed = options.secret("Password", confirm=True)
    name = accounts.set_password(site, arguments.name, typed, options.operator()).name
    options.report(arguments, {"name": name}, [f"{name} can log in at {address.url(site.config.console)}"])


def _remove(site: Site, arguments: argparse.Namespace) -> None:
    """Remove an operator, and end their logins."""
    accounts.remove(site, arguments.name, options.operator())
    options.report(arguments, {"removed": arguments.name}, [f"Removed {arguments.name}."])


def _token(site: Site, arguments: argparse.Namespace) -> None:
    """Print, once, a bearer token that reads only the metrics."""
    token = accounts.issue_token(site, arguments.name, options.operator())
    options.report(arguments, {"token": token}, [token])


def _revoke(site: Site, arguments: argparse.Namespace) -> None:
    """Revoke a token."""
    accounts.revoke_token(site, arguments.name, options.operator())
    options.report(arguments, {"revoked": arguments.name}, [f"Revoked {arguments.name}."])


def _fingerprint(site: Site) -> str | None:
    return certificate.fingerprint(certificate.obtain(site)) if site.config.console.tls else None
