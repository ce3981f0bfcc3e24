CREATE TABLE proposals (
    number INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds,
    parent TEXT NOT NULL REFERENCES trees,
    tree TEXT REFERENCES trees,  -- null where the attempt gave no usable files
    fingerprint TEXT,
    summary TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    fate TEXT NOT NULL,
    detail TEXT NOT NULL,
    odds TEXT,  -- JSON: the options that its writer weighed, and the pick
    method TEXT NOT NULL DEFAULT '[]',  -- JSON: what went into it
    lessons TEXT NOT NULL DEFAULT '[]'  -- JSON: the names of those that its writer was shown
);
CREATE INDEX proposals_by_round ON proposals (round);
CREATE INDEX proposals_by_fate ON proposals (fate);
CREATE INDEX proposals_by_tree ON proposals (tree);
CREATE INDEX proposals_by_fingerprint ON proposals (fingerprint);

CREATE TRIGGER proposals_odds_are_final BEFORE UPDATE OF odds ON proposals
BEGIN SELECT RAISE(ABORT, 'filed odds cannot be changed'); END;

-- The open round's tool calls, abridged, until its lesson is drawn.
CREATE TABLE steps (
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    result TEXT NOT NULL,
    status TEXT NOT NULL
);

CREATE TABLE odds (
    round INTEGER NOT NULL REFERENCES rounds,
    tree TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (round, tree)
) WITHOUT ROWID;
CREATE INDEX odds_by_tree ON odds (tree);
CREATE TRIGGER odds_are_final BEFORE UPDATE ON odds
BEGIN SELECT RAISE(ABORT, 'filed odds cannot be changed'); END;
