"""What the user asked for, and which columns of their table that comes to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from scoring.errors import InputError
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.tabular.records import plain_name
from sungrecall.messages import first_few

DEFAULT_MEASURE = "correctness"
USUAL_NAMES = {
    "participant": ("participant", "singer"),
    "item": ("melody", "item", "target_file", "target"),
    "condition": ("condition",),
}
NO_COLUMN = "none"
MOST_FEATURES = 50
COLUMNS_NAMED = 12


@dataclass(frozen=True)
class Choices:
    """None stands for the column that `batch` and `export` write."""

    measure: str | None = None
    participant: str | None = None
    item: str | None = None
    condition: str | None = None
    features: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()
    """Names or types of blocks. By default, every block of one kind."""
    reliability: float | None = None
    """One that is wanted, beside the usual ones."""
    order: tuple[str, ...] = ()
    """The labels of sessions or attempts, earliest first."""
    missing: tuple[str, ...] = ()
    """What stands for a missing value. With `none` among them, no other number or label is suspected."""


@dataclass(frozen=True)
class Columns:
    """As the table spells them, except the features, which keep the user's spelling."""

    measure: str
    participant: str | None
    item: str | None
    condition: str | None
    features: dict[str, str]
    others: dict[str, str]
    """Every column, by its plain name."""


def find_columns(header: Collection[str], choices: Choices, source: str) -> Columns:
    by_plain_name = {plain_name(name): name for name in header}

    def named(name: str, option: str) -> str:
        if found := name if name in header else by_plain_name.get(plain_name(name)):
            return found
        raise InputError(f"{source} has no column '{excerpt(name)}'. {_hint(name, list(header), option)}")

    def role(name: str | None, option: str) -> str | None:
        if name is None:
            return next((by_plain_name[usual] for usual in USUAL_NAMES[option] if usual in by_plain_name), None)
        return None if name.lower() == NO_COLUMN and option != "participant" else named(name, option)

    if len(choices.features) > MOST_FEATURES:
        raise InputError(f"There are {len(choices.features)} features, and the limit is {MOST_FEATURES}.")
    columns = Columns(
        measure=named(choices.measure or DEFAULT_MEASURE, "measure"),
        participant=role(choices.participant, "participant"),
        item=role(choices.item, "item"),
        condition=role(choices.condition, "condition"),
        features={name: named(name, "features") for name in choices.features},
        others=by_plain_name,
    )
    if columns.participant is None and "started" not in by_plain_name:  # a pupil's lessons need no name
        named("participant", "participant")
    used = [columns.measure, columns.participant, columns.item, columns.condition, *columns.features.values()]
    if twice := next((name for name in used if name and used.count(name) > 1), None):
        raise InputError(f"The column {twice} is given two roles. Each column can have only one.")
    return columns


def _hint(name: str, header: Sequence[str], option: str) -> str:
    if name == DEFAULT_MEASURE and "overall" in header:
        return "An early release did not write it, so rescore the takes, or choose the measure overall."
    if close := get_close_matches(name, header, n=1, cutoff=0.75):
        return f"Did you mean {close[0]}?"
    return f"Name one with --{option}. It has {first_few([excerpt(each) for each in header], COLUMNS_NAMED)}."
