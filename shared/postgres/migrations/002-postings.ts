// An indexed row costs five times as much as a line in one. So the entries that one transaction posts
// to one account share a row, as its messages to one peer do. `entries` reads as it did, but is a view.
export const postings = `
CREATE TABLE postings (
  first_position bigint NOT NULL,
  last_position  bigint NOT NULL,
  at             timestamptz NOT NULL DEFAULT statement_timestamp(),
  account        text COLLATE "C" NOT NULL,
  lines          text NOT NULL
) WITH (toast_tuple_target = 8160); -- A row that fits in a page stays in it, uncompressed.
COMMENT ON TABLE postings IS
  'Entries that one transaction posted to one account, a line each. The view "entries" has a row for each';

INSERT INTO postings
SELECT position, position, at, account, concat_ws(' ', position, kind, amount, round(balance), reference)
FROM entries ORDER BY position;
DROP TABLE entries;

ALTER TABLE postings ADD PRIMARY KEY (account, last_position);
-- B-trees, not block range indexes: rows of different sizes fill the gaps in old pages, which blunts those.
CREATE INDEX postings_by_position ON postings (last_position);
DROP INDEX transfers_by_position;
CREATE INDEX transfers_by_position ON transfers (position);

CREATE VIEW entries AS
SELECT field[1]::bigint AS position, field[3]::bigint AS amount, at, account, field[2] AS kind,
       array_to_string(field[5:], ' ') COLLATE "C" AS reference, field[4]::numeric AS balance
FROM postings, unnest(string_to_array(lines, chr(10))) AS line, string_to_array(line, ' ') AS field;
`;
