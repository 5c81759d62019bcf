"""What the leak guard does to SUPPORT2, and what moving from one 2019 hospital to the other does to a model.

uv run python benchmarks/localising.py support2|2019 [--data DIR] [--stays N]
"""

import argparse
import csv
import gzip
import json
import os
from itertools import islice
from pathlib import Path

from ml.learners.method import Settings
from ml.localising.comparison import Entrant, compare
from ml.localising.preview import preview
from ml.localising.ways import CANDIDATE, CURRENT
from ml.models.training import train
from ml.outcomes.registry import find_outcome
from ml.records import PATIENTS_PER_PART
from ml.sources.reading import read_records
from ml.sources.tabular.mapping import VariableMapping

ROOT = Path(__file__).resolve().parents[1]
OPEN_DATA = Path(os.environ.get("ICUWEB_OPEN_DATA", ROOT.parent / "shared" / "data"))
OBVIOUS_OUTCOMES = ("death", "d.time", "hospdead", "slos")
OPINIONS = ("aps", "sps", "surv2m", "surv6m", "prg2m", "prg6m")
LATER = ("sfdm2", "charges", "totcst", "totmcst", "avtisst", "dnr", "dnrday")
TRANSFER = ("stays", "events", "auroc", "auprc", "calibration_slope", "utility", "caught", "episodes", "ppv")


def every_column_kept(path: Path) -> dict:
    """The shipped mapping, with each column that it leaves out kept and claimed to be known at hour 24."""
    mapping = json.loads((ROOT / "ml/sources/tabular/mappings/support2.json").read_text())
    variables = mapping["tables"][0]["variables"]
    with gzip.open(path, "rt") as file:
        rows = list(csv.DictReader(file))
    for name in (*OBVIOUS_OUTCOMES, *OPINIONS, *LATER, "edu", "income", "race", "dzclass"):
        rule = {"source": name, "variable": f"site:{name}", "known_at": 24}
        if name in ("sfdm2", "dnr", "income", "race", "dzclass"):
            rule["categories"] = sorted({row[name] for row in rows} - {"", "NA"})
        variables.append(rule)
    return mapping


def support2(folder: Path, _: int) -> None:
    path, outcome = folder / "support2" / "support2.csv.gz", find_outcome("one-year-death")
    mapping = every_column_kept(path)
    parts = list(read_records([path], mapping))
    columns = preview(outcome, parts, Settings())["columns"]
    print(*(f"{c['label']}: {c['barred']}" for c in columns if c["barred"]), sep="\n")
    everything = [column["name"] for column in columns]
    rules = map(VariableMapping.model_validate, mapping["tables"][0]["variables"])
    default = [name for rule in rules if rule.confirmed for name in rule.variables]
    for title, confirmed in (("as the mapping does", default), ("none", []), ("all", everything)):
        card = train(outcome, parts, Settings(confirmed=confirmed)).model.card
        print(
            f"Confirming {title}: AUROC {card['performance']['auroc']:.3f}. {card['leak_warning']}",
            flush=True,
        )


def challenge(folder: Path, stays: int) -> None:
    a, b = (
        list(islice(read_records([folder / "physionet2019" / name]), stays // PATIENTS_PER_PART))
        for name in ("training_setA.tar.gz", "training_setB.tar.gz")
    )
    at_home, retrained = (train(find_outcome("sepsis-onset"), parts, Settings()) for parts in (a, b))
    entrants = {CURRENT: Entrant(at_home.model), CANDIDATE: Entrant(retrained.model, retrained.trial)}
    result = compare(entrants, b).result
    print(
        f"On {result['stays']:,} stays of B, {result['events']} septic; recommended: {result['recommended']}"
    )
    for way in result["ways"]:
        figures = way["figures"] | ({"auroc gained": way["difference"]["auroc"]} if way["difference"] else {})
        shown = ("{} {value:.3f} ({low:.3f} to {high:.3f})".format(name, **f) for name, f in figures.items())
        print(f"{way['key']}:", ", ".join(shown), *way["barriers"])
    for place, title in (("home", "A's in A"), ("here", "A's in B"), ("local", "B's in B")):
        found = result["transfer"][place]
        print(f"{title}:", ", ".join(f"{name} {(found | found['alerts'])[name]:.4g}" for name in TRANSFER))
    print("Drifted:", ", ".join(row["label"] for row in result["drift"] if row["has_drifted"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=("support2", "2019"))
    parser.add_argument("--data", type=Path, default=OPEN_DATA)
    parser.add_argument("--stays", type=int, default=17_000, help="of each 2019 hospital")
    arguments = parser.parse_args()
    (support2 if arguments.which == "support2" else challenge)(arguments.data, arguments.stays)
