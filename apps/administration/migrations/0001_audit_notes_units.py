"""Each audit row notes its units as it is written: later the patient may have moved, or been erased.

In the database, this costs no further query and no caller can forget it.
"""

from django.db import migrations

CREATE = """
CREATE FUNCTION note_audit_units() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    person text := NEW.actor;
    named uuid;
BEGIN
    IF starts_with(NEW.action, 'user.') AND NEW.subject <> '' THEN
        person := NEW.subject;
    ELSIF NEW.subject ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN
        named := NEW.subject::uuid;
        NEW.units := (SELECT ARRAY[unit_id] FROM patients_stay WHERE uuid = named);
        IF NEW.units IS NULL THEN
            NEW.units := COALESCE(
                (SELECT ARRAY[stay.unit_id] FROM warning_alert alert
                 JOIN patients_stay stay ON stay.id = alert.stay_id WHERE alert.uuid = named),
                (SELECT ARRAY[unit_id] FROM discharge_decision WHERE uuid = named),
                (SELECT ARRAY[id] FROM accounts_unit WHERE uuid = named),
                (SELECT array_agg(link.unit_id) FROM feed_token token
                 JOIN feed_token_units link ON link.token_id = token.id WHERE token.uuid = named)
            );
        END IF;
    END IF;
    IF NEW.units IS NULL THEN
        NEW.units := ARRAY(
            SELECT link.unit_id FROM accounts_user account
            JOIN accounts_user_units link ON link.user_id = account.id WHERE account.username = person
        );
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER audit_notes_units BEFORE INSERT ON accounts_auditevent
    FOR EACH ROW WHEN (NEW.units IS NULL) EXECUTE FUNCTION note_audit_units();
"""


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_audit_triggers_always_fire"),
        ("discharge", "0001_initial"),
        ("feed", "0001_initial"),
        ("patients", "0001_initial"),
        ("warning", "0001_initial"),
    ]

    operations = [migrations.RunSQL(CREATE, reverse_sql="DROP FUNCTION note_audit_units CASCADE")]
