CREATE TABLE experiments (
    name TEXT NOT NULL,
    amendment INTEGER NOT NULL,  -- 0 as first frozen
    record TEXT NOT NULL,
    PRIMARY KEY (name, amendment)
);

-- A series is one draw of instances. An amendment that only authorises money continues the last.
CREATE TABLE experiment_units (
    name TEXT NOT NULL,
    series INTEGER NOT NULL,
    unit TEXT NOT NULL,
    observations TEXT NOT NULL,
    PRIMARY KEY (name, series, unit)
);

-- What a model said within a unit, so that a unit that was cut short is replayed for nothing.
CREATE TABLE experiment_replies (
    name TEXT NOT NULL,
    series INTEGER NOT NULL,
    key TEXT NOT NULL,
    reply TEXT NOT NULL,
    PRIMARY KEY (name, series, key)
);

-- These raw texts, unlike those in `transcripts`, are never pruned.
CREATE TABLE experiment_calls (
    call INTEGER PRIMARY KEY REFERENCES calls,
    name TEXT NOT NULL,
    series INTEGER NOT NULL,
    stage TEXT NOT NULL,
    request TEXT NOT NULL,
    reply TEXT
);
CREATE INDEX experiment_calls_by_stage ON experiment_calls (name, stage, series);
