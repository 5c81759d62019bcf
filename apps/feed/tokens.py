"""Making, finding, counting and revoking API tokens."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import timedelta

from django.db import DEFAULT_DB_ALIAS, transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.feed.models import Scope, Token, Usage
from apps.patients.models import Dataset
from apps.patients.sql import execute_binary, quoted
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


def token_check_in(secret: str) -> Token | None:
    """The token, with its `requests` in this minute across all web processes. Every call pays: one query."""
    now = timezone.now()
    columns = [field.attname for field in Token._meta.concrete_fields]
    found = execute_binary(
        f"""
        WITH token AS (SELECT {quoted(columns)} FROM {Token._meta.db_table} WHERE digest = %(digest)s),
        counted AS (
            INSERT INTO {Usage._meta.db_table} AS usage (token_id, minute, requests)
            SELECT id, %(minute)s, 1 FROM token WHERE revoked_at IS NULL AND expires_at > %(now)s
            ON CONFLICT (token_id) DO UPDATE SET
                requests = CASE WHEN usage.minute < excluded.minute THEN 1 ELSE usage.requests + 1 END,
                minute = GREATEST(usage.minute, excluded.minute)
            RETURNING requests
        )
        SELECT (TABLE counted), dataset.uuid, dataset.kind, token.*
        FROM token JOIN {Dataset._meta.db_table} dataset ON dataset.id = token.dataset_id
        """,
        {"digest": _digest(secret), "now": now, "minute": now.replace(second=0, microsecond=0)},
    )
    if not found:
        return None
    requests, dataset_uuid, kind, *values = found[0]
    token = Token.from_db(DEFAULT_DB_ALIAS, columns, values)
    token.requests, token.dataset = requests, Dataset(token.dataset_id, dataset_uuid, name=kind, kind=kind)
    return token
