import codecs
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.sources.fhir import documents
from ml.sources.fhir.source import Fhir
from ml.sources.files import SourceFile
from tests.ml.sources.fhir.builders import ICU_STAY, bundle, ndjson, observation, read, read_bytes

RESOURCES = (*ICU_STAY, observation())
PRETTY = json.dumps(bundle(*RESOURCES), indent=2).encode()


@pytest.mark.parametrize(
    "content",
    [
        PRETTY,
        codecs.BOM_UTF8 + PRETTY,
        gzip.compress(ndjson(*RESOURCES)),
        ndjson(*reversed(RESOURCES)).replace(b"\n", b"\r\n\r\n"),
        ndjson(bundle(*ICU_STAY), bundle(bundle(observation()))),
    ],
    ids=["bundle", "BOM", "gzipped NDJSON", "any order, blank lines", "bundles in bundles"],
)
def test_every_packaging_reads_the_same(content):
    result = read_bytes(content)
    assert result.stays("stay_id", "age") == [("icu", 73)]
    assert result.values("heart_rate") == [(1, 80)]
    assert not result.set_aside


def test_other_json_is_not_claimed():
    assert Fhir.recognise([SourceFile("mapping.json", b'{"columns": {}}')]) is None


def test_a_damaged_line_is_set_aside_with_its_number():
    result = read_bytes(ndjson(*ICU_STAY) + b'\n{"resourceType": "Observ\n' + ndjson(observation()))
    assert result.set_aside == [(3, "Not a FHIR resource in JSON")]
    assert result.values("heart_rate") == [(1, 80)]


def test_a_bundle_cut_short_is_refused():
    with pytest.raises(InputError, match="not valid JSON"):
        read_bytes(PRETTY[:-20])


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="nested over 4 deep"):
        read(bundle(bundle(bundle(bundle(bundle(*RESOURCES))))))
    monkeypatch.setattr(documents, "MAX_BUNDLE_BYTES", 500)
    with pytest.raises(InputError, match="export NDJSON"):
        read_bytes(PRETTY)
    assert read(*RESOURCES * 3).values("heart_rate") == [(1, 80)]


def test_unused_resources_are_counted():
    assert read(*ICU_STAY, {"resourceType": "Specimen"}).ledger.unmapped == {"Specimen resources": 1}


def paths(item, prefix=()):
    children = item.items() if isinstance(item, dict) else enumerate(item) if isinstance(item, list) else ()
    for key, child in children:
        yield (*prefix, key)
        yield from paths(child, (*prefix, key))


@settings(max_examples=40)
@given(
    st.sampled_from(list(paths(list(RESOURCES)))),
    st.sampled_from([None, "", "0001", "9999-12-31T23:59:59-12:00", 7, 1e308, True, [], {}, [[]]]),
)
def test_no_misshapen_element_crashes_or_loses_count(path, junk):
    resources = parent = json.loads(json.dumps(RESOURCES))
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = junk
    ledger = read({"resourceType": "Device"}, *resources).ledger
    assert ledger.measurements.read >= 2
