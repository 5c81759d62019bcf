from django.db import migrations

from apps.patients.migrations._packing import pack_field


class Migration(migrations.Migration):
    dependencies = [("discharge", "0002_tally")]

    operations = [pack_field("discharge", "assessment", "grounds")]
