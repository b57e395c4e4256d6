-- +goose Up

-- The truth: each record is a group of a run's events, committed together.
CREATE TABLE records (
    run  BIGINT NOT NULL, -- runs.number
    seq  BIGINT NOT NULL, -- of the record's last event
    body BLOB NOT NULL,
    hash BLOB NOT NULL,   -- of the previous record's hash and this body
    PRIMARY KEY (run, seq)
);

CREATE TABLE contents (
    digest TEXT PRIMARY KEY,
    data   BLOB NOT NULL
);

CREATE TABLE content_uses (
    run    BIGINT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (run, digest)
) WITHOUT ROWID;
CREATE INDEX content_uses_by_digest ON content_uses (digest);

-- An index of the records, and each run's lease.
CREATE TABLE runs (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    thread     TEXT NOT NULL,
    scope      TEXT NOT NULL,
    parent     TEXT NOT NULL,
    root       TEXT NOT NULL,
    lineage    TEXT NOT NULL, -- the ids from the root down, each followed by a slash
    title      TEXT NOT NULL,
    model      TEXT NOT NULL,
    loop       TEXT NOT NULL,
    dir        TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    key        TEXT,          -- the caller's idempotency key
    request    TEXT NOT NULL, -- a digest of what was asked under that key

    status     TEXT NOT NULL,
    outcome    TEXT NOT NULL DEFAULT '{}',
    head_seq   BIGINT NOT NULL DEFAULT 0,
    head_hash  BLOB NOT NULL,

    model_calls   BIGINT NOT NULL DEFAULT 0,
    tool_calls    BIGINT NOT NULL DEFAULT 0,
    input_tokens  BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cost          BIGINT NOT NULL DEFAULT 0,
    unpriced      BIGINT NOT NULL DEFAULT 0,

    owner       TEXT,
    epoch       BIGINT NOT NULL DEFAULT 0,
    lease_until BIGINT NOT NULL DEFAULT 0,
    held_cost   BIGINT NOT NULL DEFAULT 0, -- against the daily caps, for as long as the lease
    held_tokens BIGINT NOT NULL DEFAULT 0,
    cancelling  BOOLEAN NOT NULL DEFAULT FALSE,
    sealed      BOOLEAN NOT NULL DEFAULT FALSE -- it takes no more input
);
CREATE INDEX runs_by_thread ON runs (thread);
CREATE INDEX runs_by_root ON runs (root);
CREATE INDEX runs_by_scope ON runs (scope);
CREATE INDEX runs_by_owner ON runs (owner) WHERE owner IS NOT NULL;
CREATE UNIQUE INDEX runs_by_key ON runs (scope, key) WHERE key IS NOT NULL;

-- What people send to a run. Only its lease holder writes records, so these wait
-- here until it copies them in.
CREATE TABLE inputs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    thread TEXT NOT NULL,
    text   TEXT NOT NULL
);
CREATE INDEX inputs_by_thread ON inputs (thread);

CREATE TABLE gates (
    number INTEGER PRIMARY KEY,
    id     TEXT NOT NULL UNIQUE,
    run    TEXT NOT NULL,
    root   TEXT NOT NULL,
    call   TEXT NOT NULL,
    gate   TEXT NOT NULL,
    answer TEXT NOT NULL DEFAULT 'pending',
    note   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX gates_by_root ON gates (root);

-- Counters that outlive the runs that moved them.
CREATE TABLE daily_spend (
    day    TEXT NOT NULL,
    scope  TEXT NOT NULL,
    cost   BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (day, scope)
) WITHOUT ROWID;

CREATE TABLE grant_uses (
    grant_id TEXT PRIMARY KEY,
    used     BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE secrets (
    name   TEXT PRIMARY KEY,
    sealed BLOB NOT NULL
) WITHOUT ROWID;

-- Calls' shares of the hooks' caps, for as long as their window lasts.
CREATE TABLE cap_charges (
    scope   TEXT NOT NULL,
    counter TEXT NOT NULL,
    call    TEXT NOT NULL,
    amount  BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    PRIMARY KEY (scope, counter, call)
) WITHOUT ROWID;

-- Runs that something else rests on, such as a fork, and that must be kept.
CREATE TABLE citations (
    run   TEXT NOT NULL,
    citer TEXT NOT NULL,
    PRIMARY KEY (run, citer)
) WITHOUT ROWID;
CREATE INDEX citations_by_citer ON citations (citer);
