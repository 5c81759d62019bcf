import hashlib
import json
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString

from apps.intake.uploads.options import Group, options_html


@dataclass(frozen=True)
class Control:
    """One input. Changing it posts `value` with the `address` of the setting."""

    label: str
    address: dict[str, Any]
    value: str
    # None for a text box.
    groups: tuple[Group, ...] | None

    @property
    def posted(self) -> str:
        return json.dumps(self.address)

    @property
    def id(self) -> str:
        return "control-" + hashlib.sha256(self.posted.encode()).hexdigest()[:12]

    @property
    def options(self) -> SafeString | None:
        return options_html(self.groups, self.value) if self.groups else None
