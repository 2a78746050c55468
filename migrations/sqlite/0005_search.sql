-- The search index: see server/src/store/search. It follows from the log, and is built again if both tables are emptied.
CREATE TABLE search_segments (
    -- It covers the entries whose position is in this range: after the first, and through the second.
    after INTEGER PRIMARY KEY,
    through INTEGER NOT NULL,
    -- The last position of each block, as 8 bytes, little-endian.
    ends BLOB NOT NULL
);

CREATE TABLE search_parts (
    segment INTEGER NOT NULL REFERENCES search_segments (after) ON DELETE CASCADE,
    part INTEGER NOT NULL,
    bits BLOB NOT NULL,
    PRIMARY KEY (segment, part)
);
