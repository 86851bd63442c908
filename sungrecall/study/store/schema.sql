-- Version 5. Times are UTC in ISO 8601. AUTOINCREMENT keeps a deleted row's number, which names its files, from reuse.
-- A change here needs its twin in migrations.py.

-- Each version of the study that was run here: the file's text, and what it referred to.
CREATE TABLE studies (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    melodies TEXT NOT NULL,  -- JSON: {block: [{name, notes, and perhaps more: see plans.py}]}
    profile TEXT NOT NULL    -- JSON
);

-- The recordings that each version plays.
CREATE TABLE recordings (
    study INTEGER NOT NULL REFERENCES studies,
    path TEXT NOT NULL,  -- as the study gives it
    copy TEXT NOT NULL,  -- in stimuli/
    PRIMARY KEY (study, path)
);

CREATE TABLE participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL,          -- the ID as first typed
    folded TEXT NOT NULL UNIQUE,  -- the same, without letter case
    condition TEXT
);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    number INTEGER NOT NULL,
    study INTEGER NOT NULL REFERENCES studies,
    seed INTEGER NOT NULL,
    started TEXT NOT NULL,
    finished TEXT,
    UNIQUE (participant, number)
);

-- Who is at the kiosk, so that their page carries on after a restart.
CREATE TABLE seat (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    token_sha256 TEXT NOT NULL,
    last_seen REAL NOT NULL  -- Unix time
);

-- The same for a host, which has many people at once.
CREATE TABLE visits (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    token_sha256 TEXT NOT NULL UNIQUE,
    ticket_sha256 TEXT,  -- of the request that made it, until the token is first used
    last_seen REAL NOT NULL  -- Unix time
);

-- What a session's page shows or offers, beyond its next step. See screens.py.
CREATE TABLE screens (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    state TEXT NOT NULL,
    step TEXT NOT NULL
);

-- Those who wait for a seat at a host, in order.
CREATE TABLE queue (
    place INTEGER PRIMARY KEY,
    ticket_sha256 TEXT NOT NULL UNIQUE
);

-- A hash for each person who was deleted, by which a later export knows their rows in an earlier one.
CREATE TABLE withdrawals (
    sha256 TEXT NOT NULL
);

-- What someone needs beside their ID, to come back to a host without their token.
CREATE TABLE return_codes (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    code TEXT NOT NULL
);

-- What a step other than a take gave: consent, an answer, a range, a skipped attempt.
CREATE TABLE responses (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    block TEXT NOT NULL,
    item TEXT NOT NULL,
    value TEXT NOT NULL,  -- JSON
    at TEXT NOT NULL,
    PRIMARY KEY (session, block, item)
);

-- A row is written before its recording starts. Its audio is audio/<participant>/<id>.wav.
CREATE TABLE takes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    block TEXT NOT NULL,
    trial INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    melody TEXT NOT NULL,
    target TEXT NOT NULL,      -- JSON notes, before transposition
    conditions TEXT NOT NULL,  -- JSON, as beside the WAV
    started TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('recording', 'done', 'spoiled')),
    success INTEGER,           -- as judged at the time; it steers an adaptive block
    version INTEGER,           -- the transcription in use; NULL if nothing was recorded
    overall REAL,              -- this and flags are copied from that version, for the list
    flags TEXT NOT NULL DEFAULT ''
);
CREATE INDEX takes_by_session ON takes (session, status);
CREATE INDEX unfinished_takes ON takes (id) WHERE status = 'recording';
CREATE UNIQUE INDEX one_take_an_attempt ON takes (session, block, trial, attempt) WHERE status = 'done';

-- Version 0 is what the engine heard. Each correction adds one. Only `rescore` changes any, and it changes all of a take's.
CREATE TABLE transcriptions (
    take INTEGER NOT NULL REFERENCES takes ON DELETE CASCADE,
    version INTEGER NOT NULL,
    change TEXT NOT NULL,
    at TEXT NOT NULL,
    heard TEXT NOT NULL,   -- JSON: notes, confidence, duration, flags, provenance
    result TEXT NOT NULL,  -- JSON, as `score --json` prints it
    contour BLOB,          -- version 0 only: little-endian float64 pairs of seconds and Hz
    PRIMARY KEY (take, version)
);
CREATE INDEX takes_by_scorer ON transcriptions (
    json_extract(result, '$.provenance.judging'), json_extract(result, '$.provenance.hearing'), take
) WHERE version = 0;

-- Each row of transcriptions as it was before a rescoring, oldest first.
CREATE TABLE earlier_results (
    take INTEGER NOT NULL REFERENCES takes ON DELETE CASCADE,
    version INTEGER NOT NULL,
    replaced TEXT NOT NULL,
    heard TEXT NOT NULL,
    result TEXT NOT NULL,
    contour BLOB
);
CREATE INDEX earlier_results_by_take ON earlier_results (take);

-- Each take of iterated singing, and its place in its chain.
CREATE TABLE links (
    take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    pool TEXT NOT NULL,        -- JSON: the block, and the condition or the session that shares its chains
    chain TEXT NOT NULL,       -- the name of its seed
    seed TEXT NOT NULL,        -- a hash of the notes from which its round began
    round INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    held_until REAL NOT NULL,  -- Unix time. While the take is recording, nobody else is given the chain until then
    notes TEXT                 -- JSON: what it passes on; NULL unless it entered the chain
);
CREATE UNIQUE INDEX one_link_a_generation ON links (pool, chain, round, generation) WHERE notes IS NOT NULL;

-- Takes that the experimenter has marked as checked.
CREATE TABLE checks (
    take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    at TEXT NOT NULL
);

-- Each take that `import` brought. See imports.py.
CREATE TABLE imports (
    take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    identity TEXT NOT NULL UNIQUE,  -- a hash of who sang, what was asked and what was recorded
    manifest TEXT NOT NULL,         -- a hash of where its manifest lay
    recording TEXT,                 -- the hash of the file that its audio came from; NULL if it has no audio
    cut_start REAL,                 -- seconds in that file; NULL unless it was cut from it
    cut_end REAL,
    columns TEXT NOT NULL           -- JSON: the manifest's own columns
);

-- How a take's melody was written, if no study holds that.
CREATE TABLE notations (
    take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    notation TEXT NOT NULL  -- JSON
);

-- What the experimenter has said of a take. An exclusion is its reason, and empty for a take that counts.
CREATE TABLE remarks (
    take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    comment TEXT NOT NULL DEFAULT '',
    exclusion TEXT NOT NULL DEFAULT ''
);

-- So that a list is sorted without reading every result.
CREATE INDEX correctness_of_takes ON transcriptions (take, version, json_extract(result, '$.correctness'));

-- Human raters: their scale, the takes that they all rate, who they are, and what they said. See ratings.py.
CREATE TABLE rating_scale (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    scale TEXT NOT NULL  -- JSON
);

CREATE TABLE rating_sample (
    take INTEGER PRIMARY KEY REFERENCES takes ON DELETE CASCADE,
    code TEXT NOT NULL UNIQUE  -- random: all that a rater's page knows it by
);

CREATE TABLE raters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    token_sha256 TEXT NOT NULL UNIQUE
);

CREATE TABLE ratings (
    rater INTEGER NOT NULL REFERENCES raters ON DELETE CASCADE,
    take INTEGER NOT NULL REFERENCES rating_sample ON DELETE CASCADE,
    rating INTEGER,  -- NULL if they could not rate it
    at TEXT NOT NULL,
    PRIMARY KEY (rater, take)
);

-- The studio's: a pupil's range in MIDI pitch, and the melodies that the teacher has added.
CREATE TABLE ranges (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    low INTEGER NOT NULL,
    high INTEGER NOT NULL
);

CREATE TABLE repertoire (
    name TEXT PRIMARY KEY,
    notes TEXT NOT NULL,  -- JSON, as is any notation
    notation TEXT
);

CREATE TABLE passcode (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    salt BLOB NOT NULL,
    scrypt BLOB NOT NULL
);
