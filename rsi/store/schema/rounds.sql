-- Times are seconds since the epoch. Trees and blobs are named by their git hashes.

CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE trees (
    id TEXT PRIMARY KEY,
    base TEXT REFERENCES trees,
    files TEXT NOT NULL  -- JSON: each path that differs from the base, to [blob, executable] or null
);

CREATE TABLE generations (
    number INTEGER PRIMARY KEY,
    tree TEXT NOT NULL REFERENCES trees,
    record TEXT NOT NULL,  -- JSON, as in generations.json
    message TEXT NOT NULL,
    commit_id TEXT  -- null until the tag exists
);

CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    started REAL NOT NULL,
    incumbent TEXT NOT NULL,
    conditions TEXT NOT NULL,  -- a hash of the tasks, graders and limits
    seconds REAL NOT NULL DEFAULT 0,  -- spent working, over all its starts
    cap TEXT,  -- the spend cap that it reached
    record TEXT  -- JSON, as in generations.json; null while the round is open
);

-- What an open round learnt from clocks, flags and models, so that replaying it retraces it.
CREATE TABLE journal (
    topic TEXT NOT NULL,
    step INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (topic, step)
) WITHOUT ROWID;

CREATE TABLE interventions (
    round INTEGER NOT NULL REFERENCES rounds,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    UNIQUE (round, kind, detail)
);

CREATE TABLE rescores (
    id INTEGER PRIMARY KEY,
    generation TEXT NOT NULL,
    record TEXT NOT NULL
);
