"""The account of a delivery: where every row went."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    """`read` always equals the sum of the rest; each is counted on its own, so the sum is a real check."""

    read: int = 0
    stored: int = 0
    duplicates: int = 0
    set_aside: int = 0
    unmapped: int = 0

    @property
    def balances(self) -> bool:
        return self.read == self.stored + self.duplicates + self.set_aside + self.unmapped


@dataclass
class Ledger:
    stays: Tally = field(default_factory=Tally)
    measurements: Tally = field(default_factory=Tally)
    diagnoses: Tally = field(default_factory=Tally)
    # Rows by the source's own name for what they hold.
    unmapped: Counter[str] = field(default_factory=Counter)
    # Rows set aside, by (variable or table, reason).
    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)
    # Values read on a scale that their size gave away, by (variable, unit).
    assumed_units: Counter[tuple[str, str]] = field(default_factory=Counter)
