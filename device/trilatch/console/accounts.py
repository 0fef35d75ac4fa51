"""Who may use the console: operators with passwords, and tokens that read only the metrics."""

import hashlib
import hmac
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import msgspec
from msgspec.structs import replace

from trilatch import names
from trilatch.errors import InputError, TrilatchError
from trilatch.site.crypto import stretch
from trilatch.site.site import Site

STATE = "console.accounts"
PASSWORD_LENGTHS = range(12, 201)  # characters
FEWEST_DIFFERENT_CHARACTERS = 5
INVITATION_LIFE = timedelta(hours=24)
SALT_SIZE = 16
SECRET_SIZE = 24  # random bytes in an invitation or a token: past guessing, so a plain hash guards them


class Password(msgspec.Struct, frozen=True):
    salt: bytes
    digest: bytes


class Invitation(msgspec.Struct, frozen=True):
    digest: bytes
    expires: datetime


class Operator(msgspec.Struct, frozen=True):
    name: str
    password: Password | None = None
    invitation: Invitation | None = None

    @property
    def actor(self) -> str:
        """As the log credits them."""
        return f"console:{self.name}"


class Token(msgspec.Struct, frozen=True):
    name: str
    digest: bytes


class Accounts(msgspec.Struct):
    """Both are keyed by folded name."""

    operators: dict[str, Operator] = {}
    tokens: dict[str, Token] = {}


def read(site: Site) -> Accounts:
    return site.state.get(STATE, Accounts) or Accounts()


def exist(site: Site) -> bool:
    return read(site) != Accounts()


def find(site: Site, name: str) -> Operator | None:
    return read(site).operators.get(names.fold(name))


def invite(site: Site, name: str, by: str) -> str:
    """A code that sets this operator's password, once. A password that they have works until then."""
    name, code = names.clean(name), secrets.token_urlsafe(SECRET_SIZE)
    invitation = Invitation(_digest(code), site.clock.now() + INVITATION_LIFE)
    with _changing(site, "operator_invited", name, by) as accounts:
        known = accounts.operators.get(names.fold(name), Operator(name))
        accounts.operators[names.fold(name)] = replace(known, invitation=invitation)
    return code


def invited(site: Site, code: str) -> Operator:
    for operator in read(site).operators.values():
        invitation = operator.invitation
        if invitation and hmac.compare_digest(invitation.digest, _digest(code)):
            if site.clock.now() < invitation.expires:
                return operator
            break
    raise TrilatchError("this invitation has been used, has expired or is mistyped; ask for a new one")


def accept(site: Site, code: str, typed: str) -> Operator:
    invited(site, code)
    password = _hash(typed)
    with site.transaction():
        operator = invited(site, code)  # again, as hashing is slow and a code works once
        return _store(site, Operator(operator.name, password), operator.actor)


def set_password(site: Site, name: str, typed: str, by: str) -> Operator:
    """Makes the operator if need be. Their logins and their invitation end."""
    known = find(site, name)
    return _store(site, Operator(known.name if known else names.clean(name), _hash(typed)), by)


def verify(site: Site, name: str, typed: str) -> Operator | None:
    """Takes as long for an unknown name as for a wrong password."""
    operator = find(site, name)
    password = operator.password if operator and operator.password else Password(bytes(SALT_SIZE), b"")
    return operator if hmac.compare_digest(stretch(typed, password.salt), password.digest) else None


def remove(site: Site, name: str, by: str) -> None:
    with _changing(site, "operator_removed", name, by) as accounts:
        if not accounts.operators.pop(names.fold(name), None):
            raise TrilatchError(f"no operator is called {name!r}")


def issue_token(site: Site, name: str, by: str) -> str:
    """It replaces an earlier token of that name."""
    name, secret = names.clean(name), secrets.token_urlsafe(SECRET_SIZE)
    with _changing(site, "token_issued", name, by) as accounts:
        accounts.tokens[names.fold(name)] = Token(name, _digest(secret))
    return secret


def revoke_token(site: Site, name: str, by: str) -> None:
    with _changing(site, "token_revoked", name, by) as accounts:
        if not accounts.tokens.pop(names.fold(name), None):
            raise TrilatchError(f"no token is called {name!r}")


def knows_token(site: Site, secret: str) -> bool:
    return any(hmac.compare_digest(token.digest, _digest(secret)) for token in read(site).tokens.values())


@contextmanager
def _changing(site: Site, kind: str, name: str, by: str) -> Iterator[Accounts]:
    with site.state.changing(STATE, Accounts) as accounts:
        yield accounts
        site.log.append(kind, name, by=by)


def _store(site: Site, operator: Operator, by: str) -> Operator:
    with _changing(site, "password_set", operator.name, by) as accounts:
        accounts.operators[names.fold(operator.name)] = operator
    return operator


def _hash(typed: str) -> Password:
    if len(typed) not in PASSWORD_LENGTHS:
        raise InputError(
            f"a password has {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters; several words are best"
        )
    if len(set(typed)) < FEWEST_DIFFERENT_CHARACTERS:
        raise InputError("that password only repeats itself; several words are best")
    salt = os.urandom(SALT_SIZE)
    return Password(salt, stretch(typed, salt))


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
