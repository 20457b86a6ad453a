// Among many accounts, hardly any two entries of a transaction share one, and each paid for a row and an index entry
// of its own. Now consecutive entries share a row, whatever their accounts. In place of the index, each entry names
// the one before it on its account, and a statement follows that chain.
const chains = `
ALTER TABLE postings RENAME TO postings_by_account;
DROP INDEX postings_by_position;

CREATE TABLE postings (
  first_position bigint NOT NULL,
  last_position  bigint NOT NULL,
  at             timestamptz NOT NULL DEFAULT statement_timestamp(),
  lines          text NOT NULL
) WITH (toast_tuple_target = 8160); -- A row that fits in a page stays in it, uncompressed.
COMMENT ON TABLE postings IS
  'Consecutive entries of one transaction, a line each. The view "entries" has a row for each';

-- A row takes at most 32 entries, of one time and with no gap between them.
INSERT INTO postings
SELECT min(position), max(position), at, string_agg(line, chr(10) ORDER BY position)
FROM (SELECT position, at, position - row_number() OVER (PARTITION BY at ORDER BY position) AS run,
             concat_ws(' ', account, kind, amount, balance,
                       coalesce(lag(position) OVER (PARTITION BY account ORDER BY position), 0), reference) AS line
      FROM entries) linked
GROUP BY (position - 1) / 32, at, run ORDER BY 1;
CREATE INDEX postings_by_position ON postings (last_position);

CREATE TABLE bookmarks (
  position bigint NOT NULL,
  account  text COLLATE "C" NOT NULL
);
COMMENT ON TABLE bookmarks IS 'Some of the entries, from which a statement can start to follow a chain';
INSERT INTO bookmarks SELECT position, account FROM entries WHERE random() * 32 < 1; -- One in 32, by lot.
CREATE INDEX bookmarks_by_account ON bookmarks (account, position);

ALTER TABLE accounts ADD last_entry bigint NOT NULL DEFAULT 0;
UPDATE accounts SET last_entry = newest.position
FROM (SELECT account, max(last_position) AS position FROM postings_by_account GROUP BY account) newest
WHERE id = account;

CREATE OR REPLACE VIEW entries AS
SELECT first_position + number - 1 AS position, field[3]::bigint AS amount, at, field[1] COLLATE "C" AS account,
       field[2] AS kind, array_to_string(field[6:], ' ') COLLATE "C" AS reference, field[4]::numeric AS balance
FROM postings, unnest(string_to_array(lines, chr(10))) WITH ORDINALITY AS element (line, number),
     string_to_array(line, ' ') AS field;
DROP TABLE postings_by_account;
`;

// A node saves an account to the address that it loaded it from, and remembers its directory.
// These keep both true when somebody else writes, such as a person with psql.
const otherWriters = `
CREATE FUNCTION lock_node() RETURNS trigger LANGUAGE plpgsql AS
  'BEGIN PERFORM FROM public.node FOR UPDATE; RETURN NULL; END';
CREATE TRIGGER lock_node BEFORE UPDATE OR DELETE ON accounts EXECUTE FUNCTION lock_node();
CREATE TRIGGER lock_node BEFORE INSERT OR UPDATE OR DELETE ON directory EXECUTE FUNCTION lock_node();

ALTER TABLE node ADD directory_writer text NOT NULL DEFAULT '';
COMMENT ON COLUMN node.directory_writer IS 'The last transaction that wrote to the directory';
CREATE FUNCTION note_directory_writer() RETURNS trigger LANGUAGE plpgsql AS
  'BEGIN UPDATE public.node SET directory_writer = pg_current_xact_id(); RETURN NULL; END';
CREATE TRIGGER note_writer AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON directory
  EXECUTE FUNCTION note_directory_writer();
`;

// PostgreSQL sweeps a page at every visit while it is fuller than this. The accounts so far fill theirs by half.
const rarerSweeps = 'ALTER TABLE accounts SET (fillfactor = 90);';

export const chainedEntries = chains + otherWriters + rarerSweeps;
