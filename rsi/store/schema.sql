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

CREATE TABLE proposals (
    number INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds,
    parent TEXT NOT NULL REFERENCES trees,
    tree TEXT REFERENCES trees,  -- null where the attempt gave no usable files
    fingerprint TEXT,
    summary TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    fate TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX proposals_by_round ON proposals (round);
CREATE INDEX proposals_by_fate ON proposals (fate);
CREATE INDEX proposals_by_tree ON proposals (tree);
CREATE INDEX proposals_by_fingerprint ON proposals (fingerprint);

CREATE TABLE odds (
    round INTEGER NOT NULL REFERENCES rounds,
    tree TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (round, tree)
) WITHOUT ROWID;
CREATE INDEX odds_by_tree ON odds (tree);
CREATE TRIGGER odds_are_final BEFORE UPDATE ON odds
BEGIN SELECT RAISE(ABORT, 'filed odds cannot be changed'); END;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    round INTEGER REFERENCES rounds,  -- null for `rsi compare` and `rsi rescore`
    purpose TEXT NOT NULL,
    conditions TEXT NOT NULL,
    tree TEXT NOT NULL,
    task TEXT NOT NULL,
    seed INTEGER NOT NULL,  -- names the instance; the generator's own seed needs the hidden seed too
    status TEXT NOT NULL,
    score REAL NOT NULL,  -- negated for a minimised task, so that higher is always better
    cpu_s REAL NOT NULL,
    wall_s REAL NOT NULL,
    error TEXT NOT NULL
);
CREATE INDEX runs_by_round ON runs (round, purpose);

-- The hidden runs of one round and purpose that were all made, and so belong to a pool.
CREATE TABLE readings (
    round INTEGER NOT NULL REFERENCES rounds,
    purpose TEXT NOT NULL,
    generation TEXT NOT NULL,
    conditions TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (round, purpose)
) WITHOUT ROWID;
CREATE INDEX readings_by_pool ON readings (generation, conditions, round);

CREATE TABLE rescores (
    id INTEGER PRIMARY KEY,
    generation TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    round INTEGER REFERENCES rounds,  -- null for `rsi check`
    started REAL NOT NULL,
    model TEXT NOT NULL,
    usd REAL NOT NULL,  -- the reservation, until the call is settled
    request_sha256 TEXT NOT NULL,
    reply_sha256 TEXT,  -- null while the call is not settled
    usage TEXT,
    seconds REAL,
    error TEXT
);
CREATE INDEX calls_by_round ON calls (round, usd);
CREATE INDEX calls_by_time ON calls (started, usd);

-- The only table that is ever pruned.
CREATE TABLE transcripts (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- a call's 'request' or 'reply', or a run's 'log'
    owner INTEGER NOT NULL,  -- the call or the run
    bytes INTEGER NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (kind, owner)
);
