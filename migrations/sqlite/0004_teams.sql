ALTER TABLE rooms ADD COLUMN orchestrator_agent_id TEXT REFERENCES accounts (id) ON DELETE SET NULL;
ALTER TABLE rooms ADD COLUMN answer_seconds INTEGER NOT NULL DEFAULT 300;
-- It awaits a nominee or an errand's answers, so it has deadlines to keep.
ALTER TABLE rooms ADD COLUMN is_waiting BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX rooms_waiting ON rooms (id) WHERE is_waiting;

CREATE INDEX entries_quoting ON entries (room_id, reply_to_seq) WHERE participant_id IS NULL AND reply_to_seq IS NOT NULL;

-- JSON that only a room's task writes, and that is too large to read with every room: `errands` and `tasks`.
CREATE TABLE room_parts (
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (room_id, name)
);

-- What one room has for another. It is written in the sender's commit, and removed in the receiver's.
CREATE TABLE letters (
    id TEXT PRIMARY KEY,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    body TEXT NOT NULL
);
CREATE INDEX letters_by_room ON letters (room_id);

CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    author TEXT NOT NULL REFERENCES participants (id) ON DELETE CASCADE,
    cron TEXT NOT NULL,
    time_zone TEXT NOT NULL,
    prompt TEXT NOT NULL,
    next_at INTEGER,
    is_over_budget BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX schedules_by_room ON schedules (room_id);
CREATE INDEX schedules_by_author ON schedules (author);
CREATE INDEX schedules_due ON schedules (next_at);

CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    token_hash TEXT NOT NULL
);
CREATE INDEX webhooks_by_room ON webhooks (room_id);
