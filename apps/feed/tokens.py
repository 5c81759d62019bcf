"""Making, finding, counting and revoking API tokens."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.feed.models import Scope, Token, Usage
from apps.patients.models import Dataset
from ml.errors import InputError

# Lets secret scanners recognise a token.
PREFIX = "icuweb_"
DEFAULT_DAYS = 365
MAX_DAYS = 730
MAX_NAME = 100


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def token_create(
    *, actor: audit.Actor, name: str, scopes: Collection[str], units: Collection[Unit], days: int
) -> tuple[Token, str]:
    """The token, bound to today's ward dataset, and its secret, which cannot be had again."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"Name the token after the system that will use it, in up to {MAX_NAME} characters.")
    if not scopes or not set(scopes) <= set(Scope.values):
        raise InputError(f"A token needs a scope: {' or '.join(Scope.values)}.")
    if not units:
        raise InputError("A token needs at least one unit.")
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"A token lasts from 1 to {MAX_DAYS} days.")
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token.objects.create(
        name=name,
        digest=_digest(secret),
        ending=secret[-4:],
        dataset=Dataset.objects.ward(),
        scopes=sorted(set(scopes)),
        created_by=audit.name_of(actor),
        expires_at=timezone.now() + timedelta(days=days),
    )
    token.units.set(units)
    detail = {
        "name": name,
        "scopes": token.scopes,
        "units": sorted(unit.name for unit in units),
        "days": days,
    }
    audit.record(actor=actor, action="token.created", subjects=[token.uuid], detail=detail)
    return token, secret


@transaction.atomic
def token_revoke(*, actor: audit.Actor, token: Token) -> None:
    standing = Token.objects.filter(pk=token.pk, revoked_at=None)
    if standing.update(revoked_at=timezone.now(), revoked_by=audit.name_of(actor)):
        audit.record(actor=actor, action="token.revoked", subjects=[token.uuid], detail={"name": token.name})


def token_with_secret(secret: str) -> Token | None:
    return Token.objects.select_related("dataset").filter(digest=_digest(secret)).first()


def token_count_request(token: Token) -> int:
    """How many requests the token has made in this minute, across all web processes."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            INSERT INTO {Usage._meta.db_table} AS usage (token_id, minute, requests) VALUES (%s, %s, 1)
            ON CONFLICT (token_id) DO UPDATE SET
                requests = CASE WHEN usage.minute < excluded.minute THEN 1 ELSE usage.requests + 1 END,
                minute = GREATEST(usage.minute, excluded.minute)
            RETURNING requests
            """,
            [token.pk, timezone.now().replace(second=0, microsecond=0)],
        )
        return cursor.fetchone()[0]
