from typing import Any

from django import template

from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from ml.tables import card
from ml.tables.table import Table

register = template.Library()
register.filter(card.risk_text)


@register.simple_tag
def patient_sheet(version: ModelVersion, inputs: dict[str, float | None]) -> dict[str, Any]:
    return card.sheet(Table.of(load_model(version)), inputs)
