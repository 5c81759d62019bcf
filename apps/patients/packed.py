"""Large documents that are written often and only ever read whole.

As `jsonb`, parsing and compressing them takes PostgreSQL a third of the time that scoring takes.
"""

from typing import Any

import orjson
from django.db import models
from isal import isal_zlib


def to_json(document: Any) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


class PackedJSONField(models.BinaryField):
    """JSON, compressed with zlib. No query can look inside it."""

    def get_prep_value(self, value: Any) -> bytes:
        return isal_zlib.compress(to_json(value))

    def from_db_value(self, value: bytes | None, *_: object) -> Any:
        return None if value is None else orjson.loads(isal_zlib.decompress(value))
