"""What a session's page shows, where its next step does not settle that. It is kept here so that no page has to."""

from typing import Literal, NamedTuple

from sungrecall.study.store.folder import Database


class Screen(NamedTuple):
    state: Literal["next_step", "answered", "went_back", "to_be_thanked"] = "next_step"
    """`answered` is the next step too, just after `step` was answered. `went_back` shows that one again.

    A session that is finished is `to_be_thanked` until its last screen has been shown.
    """
    step: str = ""


def screen_of(db: Database, session: int) -> Screen:
    return Screen(*db.execute("SELECT state, step FROM screens WHERE session = ?", [session]).fetchone() or ())


def set_screen(db: Database, session: int, screen: Screen) -> None:
    db.execute("INSERT OR REPLACE INTO screens VALUES (?, ?, ?)", [session, *screen])


def close_way_back(db: Database, session: int) -> None:
    """At a sign-in, since whoever gives an ID may not be the person who gave its answers."""
    db.execute("DELETE FROM screens WHERE session = ? AND state != 'to_be_thanked'", [session])
