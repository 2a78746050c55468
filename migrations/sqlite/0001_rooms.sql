-- Times are microseconds since 1970, UTC. A `name_key` is the name as pergola_core::names::fold gives it.

-- People and agents share one table, so that a name means one account.
CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE,
    -- Raised to revoke every token and socket that the account has.
    token_version INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    email TEXT UNIQUE,
    password_hash TEXT,
    is_admin BOOLEAN NOT NULL DEFAULT FALSE,
    active BOOLEAN NOT NULL DEFAULT TRUE,
    engine TEXT,
    -- JSON, for an agent that the server runs. It names a provider, and holds no key or address.
    hosting TEXT,
    description TEXT,
    context_window_opt_out BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE installation (
    singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
    epoch TEXT NOT NULL,
    jwt_secret TEXT NOT NULL,
    owner_id TEXT NOT NULL REFERENCES accounts (id)
);

CREATE TABLE agent_tokens (
    token_hash TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE
);
CREATE INDEX agent_tokens_by_agent ON agent_tokens (agent_id);

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    description TEXT,
    created_by TEXT NOT NULL REFERENCES accounts (id),
    created_at INTEGER NOT NULL
);

CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    project_id TEXT REFERENCES projects (id),
    parent_room_id TEXT REFERENCES rooms (id),
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    description TEXT,
    is_dm BOOLEAN NOT NULL,
    ephemeral BOOLEAN NOT NULL DEFAULT FALSE,
    representative_agent_id TEXT REFERENCES accounts (id) ON DELETE SET NULL,
    context_window_enabled BOOLEAN NOT NULL DEFAULT TRUE,
    speaker_strategy TEXT NOT NULL DEFAULT 'mentioned_only',
    chain_limit INTEGER NOT NULL DEFAULT 6,
    -- JSON that follows from the log and is written with it: the agent chain, and who was last addressed.
    flow TEXT NOT NULL DEFAULT '{}',
    created_at INTEGER NOT NULL,
    archived_at INTEGER
);
CREATE UNIQUE INDEX rooms_by_name ON rooms (name_key, coalesce(project_id, ''), coalesce(parent_room_id, ''))
    WHERE NOT is_dm;
CREATE INDEX rooms_by_key ON rooms (name_key);
CREATE INDEX rooms_by_parent ON rooms (parent_room_id) WHERE parent_room_id IS NOT NULL;

CREATE TABLE participants (
    id TEXT PRIMARY KEY,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    account_id TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    -- The end of the log on joining: where an agent's cursor starts.
    joined_seq INTEGER NOT NULL,
    read_seq INTEGER NOT NULL DEFAULT 0,
    joined_at INTEGER NOT NULL,
    last_seen_at INTEGER,
    UNIQUE (room_id, account_id)
);
CREATE INDEX participants_by_account ON participants (account_id);

CREATE TABLE invites (
    id TEXT PRIMARY KEY,
    code_hash TEXT NOT NULL UNIQUE,
    uses_left INTEGER NOT NULL,
    guest BOOLEAN NOT NULL,
    expires_at INTEGER NOT NULL
);

CREATE TABLE invite_rooms (
    invite_id TEXT NOT NULL REFERENCES invites (id) ON DELETE CASCADE,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    PRIMARY KEY (invite_id, room_id)
);

-- The log. Its unique (room_id, seq) is what makes an append conditional on where the room stands.
CREATE TABLE entries (
    -- Never used twice, which the search index relies on.
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    -- Not a foreign key: a message outlives its sender's membership.
    participant_id TEXT,
    sender_name TEXT NOT NULL,
    client_id TEXT,
    root_message_id TEXT,
    reply_to_seq INTEGER,
    created_at INTEGER NOT NULL,
    -- Set on an edit, a deletion or a reaction. Such an entry holds no text: its target's row is rewritten, so
    -- deleting a message has only that row to clear.
    change TEXT,
    target_seq INTEGER,
    metadata TEXT,
    content TEXT NOT NULL,
    UNIQUE (room_id, seq)
);
CREATE UNIQUE INDEX entries_by_client_id ON entries (participant_id, client_id) WHERE client_id IS NOT NULL;
CREATE INDEX entries_by_thread ON entries (root_message_id, seq) WHERE root_message_id IS NOT NULL;

CREATE TABLE files (
    id TEXT PRIMARY KEY,
    room_id TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    uploaded_by TEXT NOT NULL,
    -- The message that it is attached to, once there is one.
    seq INTEGER,
    created_at INTEGER NOT NULL,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL
);
CREATE INDEX files_by_message ON files (room_id, seq);
CREATE INDEX files_unsent ON files (created_at) WHERE seq IS NULL;

-- Apart from the rest, so that attaching a file does not write its bytes again.
CREATE TABLE file_contents (
    file_id TEXT PRIMARY KEY REFERENCES files (id) ON DELETE CASCADE,
    content BLOB NOT NULL
);

-- What each agent did with each message. An agent's highest seq here is its cursor.
CREATE TABLE turns (
    participant_id TEXT NOT NULL REFERENCES participants (id) ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    policy TEXT NOT NULL,
    rule TEXT NOT NULL,
    state TEXT,
    detail TEXT,
    reply_seq INTEGER,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (participant_id, seq)
) WITHOUT ROWID;
CREATE INDEX turns_by_state ON turns (participant_id, state, seq) WHERE state IS NOT NULL;
