-- The journal is a file beside the database, so that commits to it go on while it is moved into entries.
DELETE FROM journal;
DROP TABLE journal;

-- The last of its records that has been moved, and the key of their checksums.
CREATE TABLE journal_end (number INTEGER NOT NULL, key INTEGER NOT NULL);
INSERT INTO journal_end VALUES (0, random());

-- An insert moves a record, unless it has been moved before. `messages` is a JSON array of arrays of columns.
-- The move is in the schema so that a later version can make it before it migrates.
CREATE VIEW journal (number, messages) AS SELECT NULL, NULL WHERE FALSE;
CREATE TRIGGER journal_settled INSTEAD OF INSERT ON journal WHEN new.number = (SELECT number + 1 FROM journal_end)
BEGIN
    INSERT INTO entries (room_id, seq, id, participant_id, sender_name, client_id, reply_to_seq, created_at, metadata, content)
    SELECT rooms.id, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6, value ->> 7,
           value ->> 8, value ->> 9
    FROM jsonb_each(new.messages) CROSS JOIN rooms WHERE rooms.id = value ->> 0;
    UPDATE journal_end SET number = new.number;
END;
