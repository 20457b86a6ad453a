// Format 3 is the oldest that was released. A new database starts from it, and then takes the later migrations.
// For the tables as they are today, read schema.sql.
export const baseline = `
CREATE TABLE node (
  only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  identity       text,
  nonce          text NOT NULL,
  entry_count    bigint NOT NULL,
  transfer_count bigint NOT NULL,
  silent_banks   text[] NOT NULL,
  directory_writer text NOT NULL DEFAULT ''
);
COMMENT ON TABLE node IS 'One row, which every write transaction locks first';

CREATE TABLE network_file (
  node     text NOT NULL,
  layout   json NOT NULL,
  digest   text NOT NULL,
  accounts text[] NOT NULL
);
COMMENT ON TABLE network_file IS 'One row: the network file last accepted, to tell if the next contradicts it';

CREATE TABLE links (
  peer    text COLLATE "C" PRIMARY KEY,
  head    bigint NOT NULL,
  receipt bigint NOT NULL,
  nq      bigint NOT NULL,
  token   text NOT NULL,
  skipped bigint NOT NULL
);
COMMENT ON TABLE links IS 'head: messages enqueued for the peer. nq: messages processed from it';

CREATE TABLE outbox (
  peer      text COLLATE "C" NOT NULL,
  first_seq bigint NOT NULL,
  last_seq  bigint NOT NULL,
  token     text NOT NULL,
  at        timestamptz NOT NULL DEFAULT statement_timestamp(),
  messages  text NOT NULL,
  PRIMARY KEY (peer, last_seq)
);
-- Compressing would cost more than all the rest of writing a message.
ALTER TABLE outbox ALTER messages SET STORAGE EXTERNAL;
COMMENT ON TABLE outbox IS 'What one transaction enqueued for one peer, a line each. The view "messages" has a row for each';

CREATE VIEW messages AS
SELECT peer, first_seq + number - 1 AS seq, message, token, at
FROM outbox, unnest(string_to_array(messages, chr(10))) WITH ORDINALITY AS element (message, number);

CREATE TABLE processed (
  peer text COLLATE "C" NOT NULL,
  nq   bigint NOT NULL,
  head bigint NOT NULL,
  at   timestamptz NOT NULL DEFAULT statement_timestamp(),
  PRIMARY KEY (peer, nq)
);
COMMENT ON TABLE processed IS 'The link as each transaction that advanced its NQ left it, for timelines';

CREATE TABLE accounts (
  id        text COLLATE "C" PRIMARY KEY,
  opening   bigint NOT NULL,
  balance   numeric NOT NULL,
  overdraft boolean NOT NULL,
  closed    boolean NOT NULL,
  last_entry bigint NOT NULL DEFAULT 0,
  CONSTRAINT no_overdraft CHECK (overdraft OR balance >= 0)
) WITH (fillfactor = 90);

CREATE TABLE postings (
  first_position bigint NOT NULL,
  last_position  bigint NOT NULL,
  at             timestamptz NOT NULL DEFAULT statement_timestamp(),
  lines          text NOT NULL
) WITH (toast_tuple_target = 8160); -- A row that fits in a page stays in it, uncompressed.
COMMENT ON TABLE postings IS
  'Consecutive entries of one transaction, a line each. The view "entries" has a row for each';
CREATE INDEX postings_by_position ON postings (last_position);

CREATE TABLE bookmarks (
  position bigint NOT NULL,
  account  text COLLATE "C" NOT NULL
);
COMMENT ON TABLE bookmarks IS 'Some of the entries, from which a statement can start to follow a chain';
CREATE INDEX bookmarks_by_account ON bookmarks (account, position);

CREATE VIEW entries AS
SELECT first_position + number - 1 AS position, field[3]::bigint AS amount, at, field[1] COLLATE "C" AS account,
       field[2] AS kind, array_to_string(field[6:], ' ') COLLATE "C" AS reference, field[4]::numeric AS balance
FROM postings, unnest(string_to_array(lines, chr(10))) WITH ORDINALITY AS element (line, number),
     string_to_array(line, ' ') AS field;

CREATE TABLE directory (
  id           text COLLATE "C" PRIMARY KEY,
  bank         text NOT NULL,
  overdraft    boolean NOT NULL,
  closed       boolean NOT NULL,
  internal     boolean NOT NULL,
  opening      bigint NOT NULL,
  paid_offline bigint NOT NULL
);
COMMENT ON TABLE directory IS 'Every account of the network. Kept by the clearing bank and the ATMs';

CREATE TABLE transfers (
  position   bigint NOT NULL,
  amount     bigint NOT NULL,
  debit_seq  bigint,
  credit_seq bigint,
  at         timestamptz NOT NULL DEFAULT statement_timestamp(),
  id         text COLLATE "C" PRIMARY KEY,
  payer      text NOT NULL,
  payee      text NOT NULL,
  payer_bank text NOT NULL,
  payee_bank text NOT NULL,
  route      text NOT NULL,
  refusal    text,
  memo       text
);
CREATE INDEX transfers_by_position ON transfers (position);

CREATE TABLE steps (
  seq      bigint,
  at       timestamptz NOT NULL DEFAULT statement_timestamp(),
  transfer text COLLATE "C" NOT NULL,
  kind     text COLLATE "C" NOT NULL,
  reason   text,
  PRIMARY KEY (transfer, kind)
);
COMMENT ON TABLE steps IS 'What became of a transfer after it was accepted: released, refused or bounced';

CREATE TABLE withdrawals (
  reference text COLLATE "C" PRIMARY KEY,
  atm       text NOT NULL,
  id        text NOT NULL,
  bank      text NOT NULL,
  account   text NOT NULL,
  amount    bigint NOT NULL,
  status    text NOT NULL,
  mode      text NOT NULL,
  reason    text,
  at        timestamptz NOT NULL DEFAULT statement_timestamp()
);
CREATE INDEX withdrawals_asking ON withdrawals (reference) WHERE status = 'asking';

CREATE FUNCTION lock_node() RETURNS trigger LANGUAGE plpgsql AS
  'BEGIN PERFORM FROM public.node FOR UPDATE; RETURN NULL; END';
CREATE TRIGGER lock_node BEFORE UPDATE OR DELETE ON accounts EXECUTE FUNCTION lock_node();
CREATE TRIGGER lock_node BEFORE INSERT OR UPDATE OR DELETE ON directory EXECUTE FUNCTION lock_node();
CREATE FUNCTION note_directory_writer() RETURNS trigger LANGUAGE plpgsql AS
  'BEGIN UPDATE public.node SET directory_writer = pg_current_xact_id(); RETURN NULL; END';
CREATE TRIGGER note_writer AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON directory
  EXECUTE FUNCTION note_directory_writer();
`;
