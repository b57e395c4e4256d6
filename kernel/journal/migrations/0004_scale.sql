-- +goose Up

-- Workers and the inbox look for these many times a minute, among however many that are over.
CREATE INDEX IF NOT EXISTS runs_unfinished ON runs (number) WHERE status IN ('queued', 'running');
CREATE INDEX IF NOT EXISTS gates_timed ON gates (number) WHERE answer = 'pending' AND call = '';
CREATE INDEX gates_pending ON gates (root) WHERE answer = 'pending';

-- A person's words may hold any bytes, which PostgreSQL's text cannot.
--postgres ALTER TABLE inputs ALTER text TYPE BYTEA USING convert_to(text, 'UTF8');
--postgres ALTER TABLE gates ALTER note DROP DEFAULT, ALTER note TYPE BYTEA USING convert_to(note, 'UTF8'), ALTER note SET DEFAULT '';

--postgres CREATE OR REPLACE FUNCTION announce_run() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
--postgres     PERFORM pg_notify('halter', NEW.id);
--postgres     IF NEW.status <> OLD.status THEN PERFORM pg_notify('halter', 'status of ' || NEW.id); END IF;
--postgres     IF NEW.cancelling AND NOT OLD.cancelling THEN PERFORM pg_notify('halter', 'cancellations'); END IF;
--postgres     RETURN NULL;
--postgres END $$;
