// Every node has the same tables. Amounts are cents. Ids compare as bytes, which is fast and
// the same on every machine. Balances are numeric, so they cannot overflow.
export const ledger = `
CREATE TABLE node (
  only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  identity       text,
  nonce          text NOT NULL,
  entry_count    bigint NOT NULL,
  transfer_count bigint NOT NULL,
  silent_banks   text[] NOT NULL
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
  CONSTRAINT no_overdraft CHECK (overdraft OR balance >= 0)
) WITH (fillfactor = 50); -- A new balance fits beside the old one, so the index is left alone.

CREATE TABLE entries (
  position  bigint NOT NULL,
  amount    bigint NOT NULL,
  at        timestamptz NOT NULL DEFAULT statement_timestamp(),
  account   text COLLATE "C" NOT NULL,
  kind      text NOT NULL,
  reference text COLLATE "C" NOT NULL,
  balance   numeric NOT NULL,
  PRIMARY KEY (account, position)
);
-- Rows are appended in order of position, so a block range index finds them at almost no cost to writers.
CREATE INDEX entries_by_position ON entries USING brin (position) WITH (pages_per_range = 32, autosummarize = on);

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
CREATE INDEX transfers_by_position ON transfers USING brin (position) WITH (pages_per_range = 32, autosummarize = on);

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
`;
