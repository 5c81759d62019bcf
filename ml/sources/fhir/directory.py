"""The resources that others refer to, found by any name that a reference may use."""

from collections import defaultdict
from typing import TypeVar

from ml.sources.fhir.documents import Entry
from ml.sources.fhir.resources import Reference, Resource, url_key

Kind = TypeVar("Kind", bound=Resource)


class Directory:
    def __init__(self) -> None:
        self._resources: dict[type[Resource], dict[str, Resource]] = defaultdict(dict)
        self._aliases: dict[tuple[type[Resource], str], str] = {}

    def add(self, entry: Entry, resource: Resource) -> None:
        """Of two versions of a resource, the later is kept."""
        kind = type(resource)
        kept = self._resources[kind].get(resource.id)
        if kept is None or resource.updated_at >= kept.updated_at:
            self._resources[kind][resource.id] = resource
        for alias in (url_key(entry.full_url), *(identifier.value for identifier in resource.identifier)):
            self._aliases[kind, alias] = resource.id

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [resource for resource in self._resources[kind].values() if isinstance(resource, kind)]

    def id_of(self, kind: type[Resource], reference: Reference | None) -> str | None:
        """The id that a reference means, even if its resource came in an earlier delivery."""
        if not reference or not (key := reference.key):
            return None
        # One patient's record number may well be another's id.
        if reference.is_literal and key in self._resources[kind]:
            return key
        return self._aliases.get((kind, key), key)

    def find(self, kind: type[Kind], reference: Reference | None) -> Kind | None:
        resource = self._resources[kind].get(self.id_of(kind, reference) or "")
        return resource if isinstance(resource, kind) else None
