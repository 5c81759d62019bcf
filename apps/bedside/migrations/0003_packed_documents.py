from django.db import migrations

from apps.patients.migrations._packing import pack_field


class Migration(migrations.Migration):
    dependencies = [("bedside", "0002_initial")]

    operations = [
        pack_field("bedside", "prediction", "inputs"),
        pack_field("bedside", "prediction", "explanation"),
        pack_field("bedside", "snapshot", "scores"),
    ]
