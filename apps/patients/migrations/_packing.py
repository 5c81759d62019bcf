"""The migration of a `JSONField` to a `PackedJSONField`, and back, with its contents."""

import zlib
from collections.abc import Callable
from typing import Any

from django.db import migrations

from apps.patients.packed import PackedJSONField

_ROWS_AT_ONCE = 2000


def pack_field(app_label: str, model_name: str, name: str) -> migrations.SeparateDatabaseAndState:
    table = f"{app_label}_{model_name}"

    def rewriting(change: Callable[[bytes], bytes]) -> Callable[..., None]:
        def rewrite(apps: Any, schema_editor: Any) -> None:
            key, connection = apps.get_model(app_label, model_name)._meta.pk.column, schema_editor.connection
            with connection.chunked_cursor() as reader, connection.cursor() as writer:
                reader.execute(f"SELECT {name}, {key} FROM {table}")
                while rows := reader.fetchmany(_ROWS_AT_ONCE):
                    changed = [(change(document), row) for document, row in rows]
                    writer.executemany(f"UPDATE {table} SET {name} = %s WHERE {key} = %s", changed)
                # A table cannot be altered again while checks of its foreign keys are pending.
                writer.execute("SET CONSTRAINTS ALL IMMEDIATE")

        return rewrite

    return migrations.SeparateDatabaseAndState(
        state_operations=[migrations.AlterField(model_name, name, PackedJSONField(default=dict))],
        database_operations=[
            migrations.RunSQL(
                f"ALTER TABLE {table} ALTER {name} TYPE bytea USING convert_to({name}::text, 'UTF8')",
                f"ALTER TABLE {table} ALTER {name} TYPE jsonb USING convert_from({name}, 'UTF8')::jsonb",
            ),
            migrations.RunPython(rewriting(zlib.compress), rewriting(zlib.decompress)),
        ],
    )
