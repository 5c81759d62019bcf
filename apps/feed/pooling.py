"""Requests that arrive together share one delivery.

Nearly all of a small batch's cost is fixed, so a burst pays it once for all that are waiting. Nothing waits
for company, and no request is answered before its rows are committed.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from django.db import OperationalError

from apps.feed.batches import Sender
from apps.feed.deliveries import Account, Offer, offers_deliver

# A larger batch gains little, and would keep the small ones waiting.
MOST_ROWS = 200


@dataclass(eq=False)
class _Waiting:
    offer: Offer
    account: Future[Account] = field(default_factory=Future)


class Pool:
    """One sender's requests in this process. They take turns to deliver whatever is waiting."""

    def __init__(self) -> None:
        self._waiting: list[_Waiting] = []
        self._is_delivering = False
        self._changed = threading.Condition()

    def deliver(self, offer: Offer, sender: Callable[[], Sender]) -> Account:
        mine = _Waiting(offer)
        with self._changed:
            self._waiting.append(mine)
            self._changed.wait_for(lambda: mine.account.done() or not self._is_delivering)
            if mine.account.done():
                return mine.account.result()
            group = _group(mine, self._waiting)
            self._waiting = [other for other in self._waiting if other not in group]
            self._is_delivering = True
        try:
            _deliver(group, sender)
        finally:
            with self._changed:
                self._is_delivering = False
                self._changed.notify_all()
        return mine.account.result()


_POOLS: dict[tuple[int, str], Pool] = defaultdict(Pool)


def offer_deliver(*, offer: Offer, token: int, sender: Callable[[], Sender]) -> Account:
    batch = offer.batch
    if 0 < len(batch.readings) == len(batch) <= MOST_ROWS:
        return _POOLS[token, batch.format].deliver(offer, sender)
    return offers_deliver(sender=sender(), offers=[offer])[0]


def _group(first: _Waiting, waiting: Sequence[_Waiting]) -> list[_Waiting]:
    """No two share a stay or a key: within one delivery, the second could not correct or repeat the first."""
    group: list[_Waiting] = []
    taken: set[object] = set()
    for one in (first, *(other for other in waiting if other is not first)):
        batch, request = one.offer
        needs = {*batch.stay_ids, ("key", request and request.key)}
        if taken.isdisjoint(needs):
            group.append(one)
        taken |= needs
    return group


def _deliver(group: Sequence[_Waiting], sender: Callable[[], Sender]) -> None:
    try:
        accounts = offers_deliver(sender=sender(), offers=[one.offer for one in group])
    except Exception as error:
        for one in group:
            if len(group) == 1 or isinstance(error, OperationalError):
                one.account.set_exception(error)
            else:
                # Only the request at fault is refused.
                _deliver([one], sender)
    else:
        for one, account in zip(group, accounts, strict=True):
            one.account.set_result(account)
