"""The links of iterated singing. A chain is no more than its links, so it survives the loss of any of them."""

import json
import time
from collections.abc import Sequence

import numpy as np

from scoring.notes import Notes
from sungrecall.study.blocks.base.block import Chains, Link
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session

Pool = Sequence[str | int | None]
"""Names a set of chains. `Block.chain_pool` gives it."""


def chains_of(db: Database, pool: Pool, session: Session, block: str, names: list[str]) -> Chains:
    key = json.dumps(pool)
    own = db.execute(
        "SELECT trial, chain FROM takes JOIN links ON take = id WHERE session = ? AND block = ?", [session.id, block]
    )
    held = db.execute(
        """SELECT chain FROM takes CROSS JOIN links ON take = id
        WHERE status = 'recording' AND pool = ? AND session != ? AND held_until > ?""",
        [key, session.id, time.time()],
    )
    earlier = db.execute(
        """SELECT chain, round FROM sessions
        CROSS JOIN takes ON session = sessions.id CROSS JOIN links ON take = takes.id
        WHERE participant = ? AND session != ? AND pool = ? AND notes IS NOT NULL""",
        [session.participant, session.id, key],
    )
    heads = {name: head for name in names if (head := _head(db, key, name))}
    return Chains(heads, {chain for (chain,) in held}, dict(map(tuple, own)), set(map(tuple, earlier)))


def begin_link(db: Database, take: int, pool: Pool, link: Link, seconds: float) -> None:
    """Nobody else is given the chain until the take ends, or for `seconds` if its singer vanishes."""
    row = [take, json.dumps(pool), link.chain, link.seed, link.round, link.generation, time.time() + seconds]
    db.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", row)


def enter_chain(db: Database, take: int, notes: Notes) -> None:
    """Unless the chain has gone on without this take, as it may if the take came late."""
    pool, *place = db.execute(
        "SELECT pool, round, generation, chain, seed FROM links WHERE take = ?", [take]
    ).fetchone()
    link = Link(*place)
    head = _head(db, pool, link.chain)
    if head is None or head[0] < link:
        db.execute("UPDATE links SET notes = ? WHERE take = ?", [json.dumps(notes.tolist()), take])


def _head(db: Database, pool: str, chain: str) -> tuple[Link, Notes] | None:
    """If the latest singer withdraws, the chain goes on from the one before. An earlier one leaves a gap."""
    row = db.execute(
        """SELECT round, generation, seed, notes FROM links WHERE pool = ? AND chain = ? AND notes IS NOT NULL
        ORDER BY round DESC, generation DESC LIMIT 1""",
        [pool, chain],
    ).fetchone()
    return row and (Link(row["round"], row["generation"], chain, row["seed"]), np.array(json.loads(row["notes"])))
