"""A stored model and a draft, as the pages that serve both see them."""

from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from django.shortcuts import get_object_or_404

from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from apps.tables.models import Draft
from ml.outcomes.outcome import Outcome
from ml.outcomes.registry import find_outcome
from ml.tables.table import Table


@dataclass(frozen=True)
class Shown:
    uuid: UUID
    name: str
    outcome: Outcome
    table: Table
    # How far it can be trusted, and where it was learned: both go wherever the table goes.
    status: str
    source: str
    is_tested_here: bool
    version: ModelVersion | None = None
    draft: Draft | None = None

    @classmethod
    def find(cls, uuid: UUID) -> Self:
        if version := ModelVersion.objects.select_related("dataset").filter(uuid=uuid, is_table=True).first():
            return cls._of_version(version)
        drafts = Draft.objects.select_related("build__dataset", "parent", "final_test__version")
        return cls._of_draft(get_object_or_404(drafts, uuid=uuid))

    @classmethod
    def _of_version(cls, version: ModelVersion) -> Self:
        card = version.card
        source = _learned_from(card["stays"], version.learned_from)
        return cls(
            version.uuid,
            str(version),
            find_outcome(version.outcome),
            Table.of(load_model(version)),
            version.validation_status,
            f"{source} {card.get('credit', '')}".strip(),
            not (version.is_unvalidated or version.is_synthetic or card.get("too_small")),
            version=version,
        )

    @classmethod
    def _of_draft(cls, draft: Draft) -> Self:
        build = draft.build
        source = _learned_from(build.findings["split"]["fit"]["stays"], build.dataset)
        status = "Draft, not for patient care"
        return cls(
            draft.uuid,
            str(draft),
            find_outcome(build.outcome),
            draft.table,
            status,
            source,
            False,
            draft=draft,
        )


def _learned_from(stays: int, source: Any) -> str:
    return f"Learned from {stays:,} stays of “{source}”."
