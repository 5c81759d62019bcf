"""Someone who has given the right password and has more to do. Until they have, they are a stranger."""

import time
from dataclasses import asdict, dataclass, field
from typing import Self

from django.http import HttpRequest

from apps.accounts.models import User

_KEY = "sign_in.attempt"
_SECONDS = 10 * 60


@dataclass
class Attempt:
    user_id: int
    # A new password, a reset or a deactivation ends an attempt as it does a session.
    auth_hash: str
    destination: str
    gave_code: bool = False
    # The secret of an authenticator being set up. It is this session's alone until a code confirms it.
    new_key: str = ""
    started_at: float = field(default_factory=time.time)

    @classmethod
    def find(cls, request: HttpRequest) -> tuple[Self, User] | None:
        if _KEY not in request.session:
            return None
        attempt = cls(**request.session[_KEY])
        user = User.objects.filter(pk=attempt.user_id, is_active=True).first()
        is_fresh = time.time() - attempt.started_at < _SECONDS
        return (
            (attempt, user)
            if user and is_fresh and user.get_session_auth_hash() == attempt.auth_hash
            else None
        )

    def save(self, request: HttpRequest) -> None:
        request.session[_KEY] = asdict(self)

    def close(self, request: HttpRequest) -> None:
        request.session.pop(_KEY, None)
