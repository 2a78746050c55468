-- The search index: see server/src/store/search. It follows from the log, and is built again if both tables are emptied.
CREATE TABLE search_segments (
    -- It covers the entries whose position is in this range: after the first, and through the second.
    after BIGINT PRIMARY KEY,
    through BIGINT NOT NULL,
    -- The last position of each block, as 8 bytes, little-endian.
    ends BYTEA NOT NULL
);

CREATE TABLE search_parts (
    segment BIGINT NOT NULL REFERENCES search_segments (after) ON DELETE CASCADE,
    part BIGINT NOT NULL,
    bits BYTEA NOT NULL,
    PRIMARY KEY (segment, part)
);
-- The bits do not compress.
ALTER TABLE search_parts ALTER COLUMN bits SET STORAGE PLAIN;
