"""The published scores, in the order in which they are shown and exported."""

from ml.clinical.scores.apache2 import APACHE2
from ml.clinical.scores.lods import LODS
from ml.clinical.scores.news2 import NEWS2
from ml.clinical.scores.oasis import OASIS
from ml.clinical.scores.qsofa import QSOFA
from ml.clinical.scores.saps2 import SAPS2
from ml.clinical.scores.sirs import SIRS
from ml.clinical.scores.sofa import SOFA
from ml.clinical.scores.sofa2 import SOFA2
from ml.clinical.scores.swift import SWIFT

SCORES = {score.key: score for score in (APACHE2, SAPS2, SOFA, LODS, OASIS, SOFA2, QSOFA, SIRS, NEWS2, SWIFT)}
