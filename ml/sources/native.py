"""The formats that are read without a mapping."""

from collections.abc import Callable, Sequence

from ml.sources.eicu.source import Eicu
from ml.sources.fhir.source import Fhir
from ml.sources.files import SourceFile
from ml.sources.mimic.source import MimicIII, MimicIV
from ml.sources.physionet2012 import PhysioNet2012
from ml.sources.physionet2019 import PhysioNet2019
from ml.sources.source import Source

RECOGNISERS: list[Callable[[Sequence[SourceFile]], Source | None]] = [
    PhysioNet2012.recognise,
    PhysioNet2019.recognise,
    MimicIII.recognise,
    MimicIV.recognise,
    Eicu.recognise,
    Fhir.recognise,
]


def native_sources(files: Sequence[SourceFile]) -> list[Source]:
    return [source for recognise in RECOGNISERS if (source := recognise(files))]
