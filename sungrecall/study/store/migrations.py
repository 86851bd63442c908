"""Brings the database of an earlier release up to `schema.sql`.

To change the schema, edit `schema.sql` and add the statements that make the same change here, under the next number.
Never edit an entry that has been released.
"""

import sqlite3

MIGRATIONS: dict[int, list[str]] = {
    2: ["CREATE TABLE checks (take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE, at TEXT NOT NULL)"],
    3: [
        """CREATE TABLE recordings (
            study INTEGER NOT NULL REFERENCES studies,
            path TEXT NOT NULL,
            copy TEXT NOT NULL,
            PRIMARY KEY (study, path)
        )""",
        """CREATE TABLE visits (
            session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
            token_sha256 TEXT NOT NULL UNIQUE,
            ticket_sha256 TEXT,
            last_seen REAL NOT NULL
        )""",
        """CREATE TABLE return_codes (
            participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
            code TEXT NOT NULL
        )""",
        """CREATE TABLE links (
            take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
            pool TEXT NOT NULL,
            chain TEXT NOT NULL,
            seed TEXT NOT NULL,
            round INTEGER NOT NULL,
            generation INTEGER NOT NULL,
            held_until REAL NOT NULL,
            notes TEXT
        )""",
        "CREATE UNIQUE INDEX one_link_a_generation ON links (pool, chain, round, generation) WHERE notes IS NOT NULL",
    ],
    4: [
        """CREATE INDEX takes_by_scorer ON transcriptions (
            json_extract(result, '$.provenance.judging'), json_extract(result, '$.provenance.hearing'), take
        ) WHERE version = 0""",
        """CREATE TABLE earlier_results (
            take INTEGER NOT NULL REFERENCES takes ON DELETE CASCADE,
            version INTEGER NOT NULL,
            replaced TEXT NOT NULL,
            heard TEXT NOT NULL,
            result TEXT NOT NULL,
            contour BLOB
        )""",
        "CREATE INDEX earlier_results_by_take ON earlier_results (take)",
    ],
    5: [
        """CREATE TABLE screens (
            session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
            state TEXT NOT NULL,
            step TEXT NOT NULL
        )""",
        "CREATE TABLE queue (place INTEGER PRIMARY KEY, ticket_sha256 TEXT NOT NULL UNIQUE)",
        "CREATE TABLE withdrawals (sha256 TEXT NOT NULL)",
        """CREATE TABLE imports (
            take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
            identity TEXT NOT NULL UNIQUE,
            manifest TEXT NOT NULL,
            recording TEXT,
            cut_start REAL,
            cut_end REAL,
            columns TEXT NOT NULL
        )""",
        """CREATE TABLE notations (
            take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
            notation TEXT NOT NULL
        )""",
        """CREATE TABLE remarks (
            take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
            comment TEXT NOT NULL DEFAULT '',
            exclusion TEXT NOT NULL DEFAULT ''
        )""",
        """CREATE INDEX correctness_of_takes ON transcriptions (
            take, version, json_extract(result, '$.correctness')
        )""",
        """CREATE TABLE rating_scale (
            only INTEGER PRIMARY KEY CHECK (only = 1),
            scale TEXT NOT NULL
        )""",
        """CREATE TABLE rating_sample (
            take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
            code TEXT NOT NULL UNIQUE
        )""",
        """CREATE TABLE raters (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            token_sha256 TEXT NOT NULL UNIQUE
        )""",
        """CREATE TABLE ratings (
            rater INTEGER NOT NULL REFERENCES raters ON DELETE CASCADE,
            take INTEGER NOT NULL REFERENCES rating_sample ON DELETE CASCADE,
            rating INTEGER,
            at TEXT NOT NULL,
            PRIMARY KEY (rater, take)
        )""",
        """CREATE TABLE ranges (
            participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
            low INTEGER NOT NULL,
            high INTEGER NOT NULL
        )""",
        """CREATE TABLE repertoire (
            name TEXT PRIMARY KEY,
            notes TEXT NOT NULL,
            notation TEXT
        )""",
    ],
}
"""The statements that lead to each version from the one before."""
SCHEMA_VERSION = max(MIGRATIONS)


def migrate(db: sqlite3.Connection) -> None:
    """Call it inside a transaction, so that a failure leaves the database whole and at its old version."""
    [stored] = db.execute("PRAGMA user_version").fetchone()
    for version in range(stored + 1, SCHEMA_VERSION + 1):
        for statement in MIGRATIONS[version]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version}")
