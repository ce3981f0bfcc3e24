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
    usd REAL,  -- its model calls at uncached prices; null if the solver has no model
    error TEXT NOT NULL
);
CREATE INDEX runs_by_round ON runs (round, purpose);
CREATE INDEX runs_by_tree ON runs (tree, conditions);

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

CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    round INTEGER REFERENCES rounds,  -- null for `rsi check`
    payer TEXT NOT NULL,  -- 'proposer', 'experiment', or 'solver', whose calls no proposer may see
    started REAL NOT NULL,
    model TEXT NOT NULL,
    usd REAL NOT NULL,  -- the reservation, until the call is settled
    request_sha256 TEXT NOT NULL,
    reply_sha256 TEXT,  -- null while the call is not settled
    usage TEXT,
    seconds REAL,
    error TEXT
);
CREATE INDEX calls_by_round ON calls (round, payer, usd);
CREATE INDEX calls_by_time ON calls (started, payer, usd);

-- The only table that is ever pruned.
CREATE TABLE transcripts (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- a call's 'request' or 'reply', or a run's 'log', 'answer' or 'trace'
    owner INTEGER NOT NULL,  -- the call or the run
    bytes INTEGER NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (kind, owner)
);
