ALTER TABLE rooms ADD COLUMN agents_start_runs BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    task_seq INTEGER NOT NULL,
    proposal_seq INTEGER,
    is_active BOOLEAN NOT NULL,
    -- JSON, written with the entries that changed it. It has no task and no proposal: those are in the log.
    state TEXT NOT NULL
);
CREATE INDEX runs_by_room ON runs (room_id, task_seq);
CREATE INDEX runs_active ON runs (room_id) WHERE is_active;

ALTER TABLE calls ADD COLUMN run_id TEXT;
CREATE INDEX calls_by_run ON calls (run_id) WHERE run_id IS NOT NULL;
