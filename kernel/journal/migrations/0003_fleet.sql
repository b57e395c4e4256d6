-- +goose Up

-- The machine whose state folder has the run's stage and undo data. Empty on SQLite.
ALTER TABLE runs ADD COLUMN machine TEXT NOT NULL DEFAULT '';

--postgres CREATE INDEX runs_unfinished ON runs (number) WHERE status IN ('queued', 'running');
--postgres CREATE INDEX gates_timed ON gates (number) WHERE answer = 'pending' AND call = '';

-- Each process's latest batch of writes, which tells it whether a commit that it never heard of took effect.
--postgres CREATE TABLE receipts (writer TEXT PRIMARY KEY, batch BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL);

--postgres CREATE FUNCTION announce_run() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
--postgres     PERFORM pg_notify('halter', NEW.id);
--postgres     IF NEW.cancelling AND NOT OLD.cancelling THEN PERFORM pg_notify('halter', 'cancellations'); END IF;
--postgres     RETURN NULL;
--postgres END $$;
--postgres CREATE TRIGGER announce_run AFTER UPDATE OF head_seq, status, cancelling ON runs FOR EACH ROW EXECUTE FUNCTION announce_run();
