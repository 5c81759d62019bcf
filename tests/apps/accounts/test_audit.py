from uuid import uuid4

import pytest
from django.db import IntegrityError, connection

from apps.accounts import audit
from apps.accounts.models import AuditEvent


def test_one_query_writes_a_row_per_subject(physician, django_assert_num_queries):
    stays = [uuid4() for _ in range(3)]
    with django_assert_num_queries(1):
        audit.record(actor=physician, action="stay.viewed", subjects=stays)
    audit.record(actor=physician, action="stay.viewed", subjects=[])
    rows = AuditEvent.objects.order_by("id").values_list("actor", "subject")
    assert list(rows) == [("physician", str(stay)) for stay in stays]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE accounts_auditevent SET actor = 'someone else'",
        "DELETE FROM accounts_auditevent",
        "SET LOCAL session_replication_role = replica; DELETE FROM accounts_auditevent",
        "INSERT INTO accounts_auditevent SELECT * FROM accounts_auditevent "
        "ON CONFLICT (id) DO UPDATE SET actor = 'someone else'",
        # The test database has this one trigger switched off, to clean up between tests.
        "ALTER TABLE accounts_auditevent ENABLE TRIGGER audit_refuses_truncate; TRUNCATE accounts_auditevent",
    ],
)
def test_the_database_refuses_to_rewrite_history(db, statement):
    audit.record(actor=audit.COMMAND_LINE, action="dataset.imported")
    with pytest.raises(IntegrityError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(statement)
