from django.db import migrations

# An ordinary trigger is skipped by a session that sets session_replication_role, as bulk-loading tools do.
ALTER = """
ALTER TABLE accounts_auditevent ENABLE {0} TRIGGER audit_refuses_change, ENABLE {0} TRIGGER audit_refuses_truncate
"""


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_sign_on_and_scopes")]

    operations = [migrations.RunSQL(ALTER.format("ALWAYS"), reverse_sql=ALTER.format(""))]
