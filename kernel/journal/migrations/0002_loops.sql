-- +goose Up

-- Every decision about a loop, in order. Rows are only ever added.
CREATE TABLE loop_log (
    number    BIGINT PRIMARY KEY, -- from 1 without gaps, so two deciders cannot both build on the same past
    loop      TEXT NOT NULL,
    activates TEXT NOT NULL,      -- the version that runs from here on, if that changes
    body      TEXT NOT NULL
);
CREATE INDEX loop_log_activations ON loop_log (loop, number) WHERE activates <> '';

CREATE TABLE loop_versions (
    digest  TEXT PRIMARY KEY,
    program TEXT NOT NULL
);

CREATE TABLE trial_scores (
    run   TEXT PRIMARY KEY,
    score TEXT NOT NULL
) WITHOUT ROWID;
