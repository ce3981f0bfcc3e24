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
