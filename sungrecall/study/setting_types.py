"""The kinds of value that a study file holds. Every table in it is checked strictly, so a slip is never guessed at."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _as_text(value: Any) -> Any:
    """People leave the quotes off a rating scale's choices, and off conditions called 1 and 2."""
    return str(value) if type(value) in (int, float) else value


ONE_OR_MORE = BeforeValidator(_listed)
Name = Annotated[str, Field(min_length=1, max_length=80), BeforeValidator(_as_text)]
Choice = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_text)]
Prose = Annotated[str, Field(min_length=1, max_length=20_000)]
MelodyLength = Annotated[int, Field(ge=2, le=64)]


def refuse_repeats(names: list[str], what: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"two {what} are called {name!r}; give each a name of its own")
        seen.add(name)
