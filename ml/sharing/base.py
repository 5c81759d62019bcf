from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MOST_FEATURES = 5000

# Anything larger would overflow the single precision in which models work.
Number = Annotated[float, Field(ge=-3e38, le=3e38)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=10**9)]
# A spreadsheet's headings, which name a site's own columns, can hold tabs and line breaks.
Text = Annotated[str, Field(max_length=1000, pattern=r"^([^\x00-\x1f]|[\t\n\r])*$")]


class Part(BaseModel):
    """A part of a shared model. Whatever it does not declare is dropped, on the way out and the way in."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, strict=True)


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
