-- The tables of every node, as the migrations leave them. A test keeps the two equal.
--
-- Amounts are cents. Balances are numeric, so they cannot overflow. Ids compare as bytes, which is fast and the same
-- on every machine. `at` is when a row's transaction began, so the rows of one transaction share it.

-- One row. Every write transaction locks this table first.
CREATE TABLE node (
  only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  identity       text,
  nonce          text NOT NULL,
  entry_count    bigint NOT NULL,
  transfer_count bigint NOT NULL,
  silent_banks   text[] NOT NULL,
  halted_banks   text[] NOT NULL DEFAULT '{}',
  compared_incarnation text NOT NULL DEFAULT '' -- the last run of this database that was checked for lost commits
);

-- The ledger

CREATE TABLE accounts (
  id        text COLLATE "C" PRIMARY KEY,
  opening   bigint NOT NULL,
  balance   numeric NOT NULL,
  overdraft boolean NOT NULL,
  closed    boolean NOT NULL,
  CONSTRAINT no_overdraft CHECK (overdraft OR balance >= 0)
) WITH (fillfactor = 50); -- A new balance fits beside the old one, so the index is left alone.

CREATE TABLE entries (
  position  bigint NOT NULL,           -- counts all entries of this node
  amount    bigint NOT NULL,
  at        timestamptz NOT NULL DEFAULT now(),
  account   text COLLATE "C" NOT NULL,
  kind      text NOT NULL,
  reference text COLLATE "C" NOT NULL, -- a transfer's id, or a withdrawal's ATM/key
  balance   numeric NOT NULL,          -- the account's, after this entry
  PRIMARY KEY (account, position)
);
CREATE INDEX entries_by_position ON entries (position);
CREATE INDEX entries_by_reference ON entries USING hash (reference);

-- The queues

-- This node's end of the two queues that it shares with a peer.
CREATE TABLE links (
  peer        text COLLATE "C" PRIMARY KEY,
  head        bigint NOT NULL, -- messages enqueued for the peer
  receipt     bigint NOT NULL, -- how many of those the peer has reported as processed
  nq          bigint NOT NULL, -- messages processed from the peer
  token       text NOT NULL,   -- the random id of message nq, which shows if a restored peer reuses its number
  skipped     bigint NOT NULL, -- messages that arrived again after they had been processed
  halt_reason text,            -- set while both queues are stopped because a database has lost commits
  halt_token  text,
  lost_by     text             -- during a halt, the node whose database has lost commits
);

-- What one transaction enqueued for one peer.
CREATE TABLE outbox (
  peer      text COLLATE "C" NOT NULL,
  first_seq bigint NOT NULL,
  last_seq  bigint NOT NULL,
  token     text NOT NULL,
  at        timestamptz NOT NULL DEFAULT now(),
  messages  text NOT NULL,                  -- a line each, with tabs between the fields
  transfers bigint[] NOT NULL DEFAULT '{}', -- the positions of the transfers that these messages are about
  PRIMARY KEY (peer, last_seq)
);
-- Compressing would cost more than all the rest of writing a message.
ALTER TABLE outbox ALTER messages SET STORAGE EXTERNAL, ALTER transfers SET STORAGE EXTERNAL;
CREATE INDEX outbox_by_time ON outbox (at);

-- The outbox with a row for each message.
CREATE VIEW messages AS
SELECT peer, first_seq + number - 1 AS seq, regexp_replace(line, '\t+', ' ', 'g') AS message, token, at,
       field[1] AS kind, field[2] AS id, field[3] AS payer, field[4] AS payee, field[5]::bigint AS amount,
       field[6] AS reason, field[7] AS account, field[8] AS bank, field[9] AS atm, field[10]::boolean AS overdraft,
       field[11]::boolean AS closed, field[12] AS node, field[13]::bigint AS through
FROM outbox, unnest(string_to_array(messages, chr(10))) WITH ORDINALITY AS element (line, number),
     string_to_array(line, chr(9), '') AS field;

-- The counters of `links` as they stood after each transaction that processed messages.
CREATE TABLE processed (
  peer text COLLATE "C" NOT NULL,
  nq   bigint NOT NULL,
  head bigint NOT NULL,
  at   timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (peer, nq)
);
CREATE INDEX processed_by_time ON processed (at);

-- At the clearing bank

-- Every account of the network. The ATMs keep a copy.
CREATE TABLE directory (
  id           text COLLATE "C" PRIMARY KEY,
  bank         text NOT NULL,
  overdraft    boolean NOT NULL,
  closed       boolean NOT NULL,
  internal     boolean NOT NULL,
  opening      bigint NOT NULL,
  paid_offline bigint NOT NULL
);

-- A transfer as it was accepted. Its status follows from its `steps` and from `links.receipt`.
CREATE TABLE transfers (
  position   bigint NOT NULL,
  amount     bigint NOT NULL,
  debit_seq  bigint,
  credit_seq bigint,
  at         timestamptz NOT NULL DEFAULT now(),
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
CREATE INDEX transfers_by_payer ON transfers (payer COLLATE "C", position);
CREATE INDEX transfers_by_payee ON transfers (payee COLLATE "C", position);

-- What became of a transfer after it was accepted: released, refused or bounced.
CREATE TABLE steps (
  seq      bigint,
  at       timestamptz NOT NULL DEFAULT now(),
  transfer text COLLATE "C" NOT NULL,
  kind     text COLLATE "C" NOT NULL,
  reason   text,
  PRIMARY KEY (transfer, kind)
);

-- Finds the transfers that end as refused or returned. Each is listed under its payer, its payee, and '' for anyone.
CREATE TABLE failures (
  status   text COLLATE "C" NOT NULL,
  account  text COLLATE "C" NOT NULL,
  position bigint NOT NULL,
  PRIMARY KEY (status, account, position)
);

-- At an ATM, and at the account's bank

CREATE TABLE withdrawals (
  reference  text COLLATE "C" PRIMARY KEY,
  atm        text NOT NULL,
  id         text NOT NULL,
  bank       text NOT NULL,
  account    text NOT NULL,
  amount     bigint NOT NULL,
  status     text NOT NULL,
  mode       text NOT NULL,
  reason     text,
  at         timestamptz NOT NULL DEFAULT now(),
  changed_at timestamptz
);
CREATE INDEX withdrawals_asking ON withdrawals (reference) WHERE status = 'asking';

-- What the data was made with

-- One row: the network file last accepted, to tell if the next contradicts it.
CREATE TABLE network_file (
  node     text NOT NULL,
  layout   json NOT NULL,
  digest   text NOT NULL,
  accounts text[] NOT NULL
);
ALTER TABLE network_file REPLICA IDENTITY FULL;

CREATE TABLE migrations (
  version integer PRIMARY KEY,
  at      timestamptz NOT NULL DEFAULT now()
);

-- Every transaction loads this. `incarnation` is an id for this run of the database: a restart or restore changes it.
CREATE VIEW node_and_links AS
SELECT
  (SELECT to_json(found) FROM (
    SELECT identity, nonce, entry_count AS "entryCount", transfer_count AS "transferCount",
           silent_banks AS "silentBanks", halted_banks AS "haltedBanks", compared_incarnation AS "comparedIncarnation",
           concat_ws('-', extract(epoch FROM pg_postmaster_start_time()),
                     (SELECT oid FROM pg_database WHERE datname = current_database()),
                     (SELECT xmin FROM migrations WHERE version = 1)) AS incarnation
    FROM node) found) AS node,
  (SELECT json_agg(found) FROM (
    SELECT peer, head, receipt, nq, token, skipped, halt_reason AS "haltReason", halt_token AS "haltToken",
           lost_by AS "lostBy"
    FROM links) found) AS links;
