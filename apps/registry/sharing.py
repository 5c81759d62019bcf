"""Models that leave for another hospital, or come from one."""

from django.db import transaction

from apps.accounts import audit
from apps.registry.models import ModelContents, ModelVersion
from apps.registry.services import check_model_name, digest_of, model_store
from ml.errors import InputError
from ml.models.model import read_document
from ml.models.starters import starter_files
from ml.sharing.files import exported, imported, packed


def model_export(*, version: ModelVersion, actor: audit.Actor) -> bytes:
    if version.is_synthetic:
        raise InputError("A model trained on synthetic patients is of no use to another hospital.")
    content = exported(bytes(version.contents.file), version.digest)
    audit.record(actor=actor, action="model.exported", subjects=[version.uuid], detail={"name": str(version)})
    return content


@transaction.atomic
def model_import(*, name: str, content: bytes, actor: audit.Actor) -> ModelVersion:
    """Add a candidate. One that descends from a model known here is again kept from that one's patients."""
    check_model_name(name)
    document = imported(content)
    lineage = document["card"]["lineage"]
    files = ModelContents.objects.filter(version__digest__in=lineage).values_list("file", flat=True)
    starters = (path.read_bytes() for path in starter_files().values())
    ancestors = [*map(bytes, files), *(file for file in starters if digest_of(file) in lineage)]
    document["trained_on"] = sorted(
        {stay for file in ancestors for stay in read_document(file)["trained_on"]}
    )
    return model_store(name=name, file=packed(document), dataset=None, actor=actor)
