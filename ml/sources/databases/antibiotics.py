"""Which prescriptions are antibacterial treatment of the whole body."""

import polars as pl

from ml.sources.databases.code_map import CODES

_NAMES = "(?i)" + "|".join(pl.read_csv(CODES / "antibiotics.csv")["name_contains"])
_LOCAL_FORM = r"(?i)cream|\bgel\b|oint|ophth|\botic|topical|desensiti|\block\b|irrig|\bdrops?\b"
_LOCAL_ROUTE = r"(?i)^(o[dsu]|a[dsu]|tp|vg|ih|neb|dwell|lock|irr)$|eye|\bear|top|ophth|inhal"


def is_antibiotic(drug: str, route: str) -> pl.Expr:
    name, local = pl.col(drug), pl.col(route).str.contains(_LOCAL_ROUTE).fill_null(False)
    return (name.str.contains(_NAMES) & ~name.str.contains(_LOCAL_FORM) & ~local).fill_null(False)
