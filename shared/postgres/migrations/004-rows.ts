// Gives each ledger entry a row of its own. Format 3 packed many into a row, and those tables are dropped here.
const entries = `
CREATE TEMPORARY TABLE own_views ON COMMIT DROP AS
SELECT DISTINCT ev_class::regclass AS name, pg_get_viewdef(ev_class) AS definition, reloptions
FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid JOIN pg_class ON pg_class.oid = ev_class
WHERE classid = 'pg_rewrite'::regclass AND refobjid = 'entries'::regclass AND ev_class <> refobjid AND relkind = 'v';

ALTER VIEW entries RENAME TO packed_entries;
CREATE TABLE entries (
  position  bigint NOT NULL,
  amount    bigint NOT NULL,
  at        timestamptz NOT NULL DEFAULT now(),
  account   text COLLATE "C" NOT NULL,
  kind      text NOT NULL,
  reference text COLLATE "C" NOT NULL,
  balance   numeric NOT NULL
);
INSERT INTO entries SELECT * FROM packed_entries;
ALTER TABLE entries ADD PRIMARY KEY (account, position);
CREATE INDEX entries_by_position ON entries (position);
CREATE INDEX entries_by_reference ON entries USING hash (reference);

-- A user's views followed the old "entries" to its new name. Stating them again binds them to the table.
DO $$ DECLARE own record; BEGIN
  FOR own IN SELECT * FROM own_views LOOP
    EXECUTE format('CREATE OR REPLACE VIEW %s %s AS %s', own.name,
                   'WITH (' || array_to_string(own.reloptions, ',') || ')', own.definition);
  END LOOP;
END $$;

DROP VIEW packed_entries;
DROP TABLE postings, bookmarks;
DROP FUNCTION lock_node, note_directory_writer CASCADE;
ALTER TABLE accounts DROP last_entry, SET (fillfactor = 50);
ALTER TABLE node DROP directory_writer;
`;

// Format 3 stored a message as words or as JSON, by its kind. Now all have the same tab-separated fields.
const outbox = String.raw`
ALTER TABLE outbox ADD transfers bigint[] NOT NULL DEFAULT '{}', ALTER transfers SET STORAGE EXTERNAL;
UPDATE outbox SET messages = (
  SELECT coalesce(string_agg(CASE
    WHEN line NOT LIKE '{%' THEN regexp_replace(line, '^(\S+) (\S+) (\S+) (\S+) (.*)$', E'\\1\t\\5\t\\2\t\\3\t\\4')
    ELSE rtrim(array_to_string(ARRAY(
      SELECT coalesce(line::json ->> name, '')
      FROM unnest('{kind,id,from,to,amount,reason,account,bank,atm,overdraft,closed,node,through}'::text[]) AS name
    ), chr(9)), chr(9)) END, chr(10) ORDER BY number), '')
  FROM unnest(string_to_array(messages, chr(10))) WITH ORDINALITY AS element (line, number));

CREATE OR REPLACE VIEW messages AS
SELECT peer, first_seq + number - 1 AS seq, regexp_replace(line, '\t+', ' ', 'g') AS message, token, at,
       field[1] AS kind, field[2] AS id, field[3] AS payer, field[4] AS payee, field[5]::bigint AS amount,
       field[6] AS reason, field[7] AS account, field[8] AS bank, field[9] AS atm, field[10]::boolean AS overdraft,
       field[11]::boolean AS closed, field[12] AS node, field[13]::bigint AS through
FROM outbox, unnest(string_to_array(messages, chr(10))) WITH ORDINALITY AS element (line, number),
     string_to_array(line, chr(9), '') AS field;
`;

const lists = `
UPDATE outbox SET transfers = ARRAY(
  SELECT position FROM transfers
  WHERE id = ANY (ARRAY(SELECT split_part(line, chr(9), 2) FROM unnest(string_to_array(messages, chr(10))) AS line)))
FROM links WHERE links.peer = outbox.peer
  AND last_seq > CASE WHEN links.peer = (SELECT node FROM network_file) THEN nq ELSE receipt END
  AND EXISTS (SELECT FROM transfers);

CREATE INDEX transfers_by_payer ON transfers (payer COLLATE "C", position);
CREATE INDEX transfers_by_payee ON transfers (payee COLLATE "C", position);

CREATE TABLE failures (
  status   text COLLATE "C" NOT NULL,
  account  text COLLATE "C" NOT NULL,
  position bigint NOT NULL,
  PRIMARY KEY (status, account, position)
);
INSERT INTO failures
SELECT DISTINCT status, account, position
FROM (SELECT id, 'refused' AS status FROM transfers WHERE refusal IS NOT NULL
      UNION SELECT transfer, replace(kind, 'bounced', 'returned') FROM steps WHERE kind <> 'released') AS failed
JOIN transfers USING (id), unnest(ARRAY['', payer, payee]) AS account;
`;

// A transaction now saves with several statements. `now()` gives all of its rows the same time.
const times = `
ALTER TABLE outbox ALTER at SET DEFAULT now();
ALTER TABLE processed ALTER at SET DEFAULT now();
ALTER TABLE transfers ALTER at SET DEFAULT now();
ALTER TABLE steps ALTER at SET DEFAULT now();
ALTER TABLE withdrawals ALTER at SET DEFAULT now(), ADD changed_at timestamptz;
CREATE INDEX outbox_by_time ON outbox (at);
CREATE INDEX processed_by_time ON processed (at);
COMMENT ON TABLE node IS 'One row. Every write transaction locks this table first';
`;

const halts = `
ALTER TABLE links ADD halt_reason text, ADD halt_token text;
ALTER TABLE node ADD halted_banks text[] NOT NULL DEFAULT '{}';
`;

const loads = `
CREATE VIEW node_and_links AS
SELECT
  (SELECT to_json(found) FROM (
    SELECT identity, nonce, entry_count AS "entryCount", transfer_count AS "transferCount",
           silent_banks AS "silentBanks", halted_banks AS "haltedBanks",
           concat_ws('-', extract(epoch FROM pg_postmaster_start_time()),
                     (SELECT oid FROM pg_database WHERE datname = current_database()),
                     (SELECT xmin FROM migrations WHERE version = 1)) AS life
    FROM node) found) AS node,
  (SELECT json_agg(found) FROM (
    SELECT peer, head, receipt, nq, token, skipped, halt_reason AS "haltReason", halt_token AS "haltToken"
    FROM links) found) AS links;
`;

// `network_file` has no primary key. Without this, deleting from it fails if it is published for replication.
const replication = 'ALTER TABLE network_file REPLICA IDENTITY FULL;';

export const entryRows = replication + entries + outbox + lists + times + halts + loads;
