import codecs
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any
from uuid import UUID

import polars as pl
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_GET

from apps.accounts import audit
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.intake.models import SavedMapping
from apps.patients.models import Delivery
from ml.sources.checks import SET_ASIDE
from ml.sources.tabular.mapping import parse_mapping
from ml.sources.tabular.templates import csv_templates, workbook_template
from ml.spreadsheets import inert

_ROWS_AT_ONCE = 10_000
_TEMPLATES = {
    "zip": (csv_templates, "application/zip"),
    "xlsx": (workbook_template, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}


@allow(Role.DATA_STAFF)
@require_GET
def template(request: SignedInRequest, extension: str) -> HttpResponse:
    if extension not in _TEMPLATES:
        raise Http404
    build, content_type = _TEMPLATES[extension]
    return HttpResponse(build(), headers=_attachment(f"icuweb-template.{extension}", content_type))


@allow(Role.DATA_STAFF)
@require_GET
def saved_mapping(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    return mapping_download(get_object_or_404(SavedMapping, uuid=uuid).document)


@allow(Role.DATA_STAFF)
@require_GET
def set_aside(request: SignedInRequest, uuid: UUID) -> StreamingHttpResponse:
    delivery = get_object_or_404(Delivery, uuid=uuid)
    audit.record(actor=request.user, action="delivery.set_aside_downloaded", subjects=[delivery.uuid])
    headers = _attachment("rows-set-aside.csv", "text/csv; charset=utf-8")
    return StreamingHttpResponse(_set_aside_csv(delivery), headers=headers)


def mapping_download(document: dict[str, Any]) -> HttpResponse:
    name = f"{slugify(document.get('name', '')) or 'mapping'}.json"
    content = json.dumps(parse_mapping(document).document(), indent=2, ensure_ascii=False)
    return HttpResponse(content, headers=_attachment(name, "application/json"))


def _attachment(name: str, content_type: str) -> dict[str, str]:
    return {"Content-Type": content_type, "Content-Disposition": content_disposition_header(True, name) or ""}


def _set_aside_csv(delivery: Delivery) -> Iterator[bytes]:
    # Without the mark, Excel would not take the text for UTF-8.
    yield codecs.BOM_UTF8 + SET_ASIDE.to_frame().write_csv().encode()
    rows = delivery.set_aside_rows.order_by("pk").values_list(*SET_ASIDE).iterator(_ROWS_AT_ONCE)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield inert(pl.DataFrame(batch, SET_ASIDE, orient="row")).write_csv(include_header=False).encode()
