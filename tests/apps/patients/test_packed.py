import numpy as np
import orjson
from django.core.management import call_command
from django.db import connection

from apps.bedside.models import Prediction, Snapshot
from apps.bedside.scoring import ward_score
from apps.discharge.models import Assessment
from apps.patients.bulk import save_all
from tests.support.charts import SICK


def documents():
    return (
        list(Prediction.objects.order_by("pk").values_list("inputs", "explanation")),
        list(Snapshot.objects.order_by("pk").values_list("scores", flat=True)),
        list(Assessment.objects.order_by("pk").values_list("grounds", flat=True)),
    )


def test_a_document_is_the_same_whether_saved_alone_or_in_bulk(admit):
    admit("alone"), admit("in bulk")
    ward_score()
    alone, in_bulk = Snapshot.objects.all()
    alone.scores = in_bulk.scores = {"µ": ["\\x00", None, True], "risk": np.float64(0.1 + 0.2)}
    alone.save()
    save_all([in_bulk])
    assert documents()[1] == [{"µ": ["\\x00", None, True], "risk": 0.30000000000000004}] * 2


def test_documents_stored_as_jsonb_are_packed_whole(transactional_db, admit):
    admit("well"), admit("sick", values=SICK)
    ward_score()
    before = documents()
    assert all(before[1])
    assert all(before[2])
    assert any(explanation for _, explanation in before[0])
    try:
        call_command("migrate", "bedside", "0002", verbosity=0)
        call_command("migrate", "discharge", "0002", verbosity=0)
        with connection.cursor() as cursor:
            cursor.execute("SELECT jsonb_pretty(scores) FROM bedside_snapshot ORDER BY stay_id")
            assert [orjson.loads(text) for (text,) in cursor.fetchall()] == before[1]
    finally:
        call_command("migrate", verbosity=0)
    assert documents() == before
