"""The models that ship in the package."""

from pathlib import Path

PREFIX = "starter:"
FOLDER = Path(__file__).parent.parent / "starters"
SUFFIX = ".json.gz"


def starter_files() -> dict[str, Path]:
    """By name: `starter:OUTCOME`, or `starter:OUTCOME-table` for a score table."""
    return {PREFIX + path.name.removesuffix(SUFFIX): path for path in sorted(FOLDER.glob(f"*{SUFFIX}"))}
