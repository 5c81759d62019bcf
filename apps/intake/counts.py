"""What the dataset pages count, in queries that stay quick under a busy feed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Greatest

from apps.patients.models import Dataset, Delivery, Patient, Stay


def counts_of(datasets: Sequence[Dataset]) -> dict[int, Counter[str]]:
    """By dataset: `patients`, `stays`, `units`, and the stays with `deaths` or an `unknown` outcome."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    # Grouping is several times quicker than counting distinct values.
    stays = Stay.objects.filter(dataset__in=datasets).values_list("dataset", "unit", "admission__died")
    groups = list(stays.annotate(n=Count("*")))
    for dataset, _, died, number in groups:
        counts[dataset].update(stays=number, deaths=number * bool(died), unknown=number * (died is None))
    for dataset, _ in {group[:2] for group in groups}:
        counts[dataset]["units"] += 1
    patients = Patient.objects.filter(dataset__in=datasets).values_list("dataset").annotate(n=Count("*"))
    for dataset, number in patients:
        counts[dataset]["patients"] = number
    return counts


def with_last_delivery(datasets: QuerySet[Dataset]) -> QuerySet[Any]:
    standing = Delivery.objects.filter(dataset=OuterRef("pk"), withdrawn_at=None)
    # Asked by origin, each is the end of one stretch of an index.
    last = (
        Subquery(standing.filter(from_files=origin).order_by("-pk").values("delivered_at")[:1])
        for origin in (True, False)
    )
    return datasets.annotate(last_delivery=Greatest(*last))
