-- At C.
CREATE TABLE transfers (key text PRIMARY KEY, payee text NOT NULL, cents bigint NOT NULL);
CREATE TABLE counters (bank text PRIMARY KEY, last bigint NOT NULL DEFAULT 0);
INSERT INTO counters VALUES ('A'), ('B');
CREATE TABLE outbox (
  bank      text NOT NULL,
  seq       bigserial,
  key       text NOT NULL,
  account   text NOT NULL,
  cents     bigint NOT NULL,
  guarded   boolean NOT NULL,
  confirmed boolean NOT NULL DEFAULT false,
  PRIMARY KEY (bank, seq)
);

-- At A and B.
CREATE TABLE progress (nq bigint NOT NULL);
INSERT INTO progress VALUES (0);
CREATE TABLE verdicts (seq bigint PRIMARY KEY, posted boolean NOT NULL);
