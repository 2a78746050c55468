-- JSON, or NULL for no limit.
ALTER TABLE rooms ADD COLUMN budget TEXT;
ALTER TABLE accounts ADD COLUMN budget TEXT;
-- JSON: the ids of the accounts that may address this agent. NULL is anyone.
ALTER TABLE accounts ADD COLUMN callers TEXT;
ALTER TABLE participants ADD COLUMN notes TEXT NOT NULL DEFAULT '';
-- JSON: the tool call that an open turn last asked a person to allow.
ALTER TABLE turns ADD COLUMN approval TEXT;

-- The ledger. It has names in place of foreign keys, because what was spent outlives its room and its agent.
CREATE TABLE calls (
    id TEXT PRIMARY KEY,
    room_id TEXT,
    room_name TEXT NOT NULL,
    agent_id TEXT,
    agent_name TEXT NOT NULL,
    cause_seq INTEGER,
    caused_by TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    estimated BOOLEAN NOT NULL,
    -- NULL where the model had no price.
    cost REAL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER
);
CREATE INDEX calls_by_time ON calls (started_at);
CREATE INDEX calls_by_room ON calls (room_id, started_at);
CREATE INDEX calls_by_agent ON calls (agent_id, started_at);
CREATE INDEX calls_running ON calls (agent_id, room_id) WHERE outcome = 'running';

-- US dollars for a million tokens.
CREATE TABLE prices (
    model TEXT PRIMARY KEY,
    input REAL NOT NULL,
    output REAL NOT NULL,
    cache_read REAL,
    cache_write REAL
);
