"""Human raters: their scale, the sample that they all rate, and what they said."""

import secrets
from collections import defaultdict
from itertools import chain, zip_longest
from typing import Self

from pydantic import BaseModel, Field, model_validator

from scoring.errors import InputError
from sungrecall.study.store.folder import Database, now
from sungrecall.study.store.sign_ins import digest

MOST_POINTS = 101


class Scale(BaseModel):
    question: str = Field(default="How accurately was the melody sung?", min_length=1, max_length=2000)
    lowest: int = Field(default=1, ge=-100, le=100)
    highest: int = Field(default=7, ge=-100, le=100)
    low_label: str = Field(default="Not at all", max_length=200)
    high_label: str = Field(default="Perfectly", max_length=200)

    @model_validator(mode="after")
    def _has_points(self) -> Self:
        if not 0 < self.highest - self.lowest < MOST_POINTS:
            raise InputError(f"A scale runs upwards, over 2 to {MOST_POINTS} points.")
        return self


def scale_of(db: Database) -> Scale:
    row = db.execute("SELECT scale FROM rating_scale").fetchone()
    return Scale.model_validate_json(row["scale"]) if row else Scale()


def has_ratings(db: Database) -> bool:
    return bool(db.execute("SELECT 1 FROM ratings LIMIT 1").fetchone())


def set_scale(db: Database, scale: Scale) -> None:
    if scale != scale_of(db) and has_ratings(db):
        raise InputError("Takes have been rated on this scale, so it can't be changed.")
    db.execute("REPLACE INTO rating_scale VALUES (1, ?)", [scale.model_dump_json()])


def draw_sample(db: Database, size: int, candidates: dict[int, int]) -> None:
    """At random, and as evenly over the people as their takes allow. `candidates` gives each take's participant.

    Until someone has rated it is drawn afresh. After that it can only grow.
    """
    if not has_ratings(db):
        db.execute("DELETE FROM rating_sample")
    drawn = {take for (take,) in db.execute("SELECT take FROM rating_sample")}
    if size < len(drawn):
        raise InputError(f"Rating has begun, so the sample can't be smaller than its {len(drawn):,} takes.")
    chance, by_person = secrets.SystemRandom(), defaultdict(list)
    for take in sorted(chance.sample(list(candidates), len(candidates)), key=lambda take: take not in drawn):
        by_person[candidates[take]].append(take)
    in_turns = chain.from_iterable(zip_longest(*chance.sample(list(by_person.values()), len(by_person))))
    new = [take for take in in_turns if take and take not in drawn][: size - len(drawn)]
    db.executemany("INSERT INTO rating_sample VALUES (?, ?)", [(take, secrets.token_hex()) for take in new])


def give_link(db: Database, name: str) -> str:
    """The token of a new rater, or a new one for a rater who has lost theirs."""
    token = secrets.token_urlsafe()
    db.execute(
        "INSERT INTO raters VALUES (NULL, ?1, ?2) ON CONFLICT (name) DO UPDATE SET token_sha256 = ?2",
        [name, digest(token)],
    )
    return token


def rater_with(db: Database, token: str) -> int | None:
    row = db.execute("SELECT id FROM raters WHERE token_sha256 = ?", [digest(token)]).fetchone()
    return row and int(row["id"])


def to_rate(db: Database, rater: int) -> list[dict[str, object]]:
    """In an order of this rater's own, with what they have said so far."""
    rows = db.execute(
        """SELECT code, rating, at IS NOT NULL AS is_rated FROM rating_sample
        LEFT JOIN ratings ON ratings.take = rating_sample.take AND rater = ?""",
        [rater],
    )
    return sorted(map(dict, rows), key=lambda row: digest(f"{rater}/{row['code']}"))


def take_called(db: Database, code: str) -> int:
    if not (row := db.execute("SELECT take FROM rating_sample WHERE code = ?", [code]).fetchone()):
        raise InputError("This take is no longer in the sample. Reload the page.")
    return int(row["take"])


def rate(db: Database, rater: int, code: str, rating: int | None) -> None:
    scale = scale_of(db)
    if rating is not None and not scale.lowest <= rating <= scale.highest:
        raise InputError(f"A rating is from {scale.lowest} to {scale.highest}.")
    db.execute("REPLACE INTO ratings VALUES (?, ?, ?, ?)", [rater, take_called(db, code), rating, now()])
