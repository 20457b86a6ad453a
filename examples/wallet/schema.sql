CREATE TABLE wallets (id text PRIMARY KEY, cents bigint NOT NULL);

-- One row for each idempotency key: what was asked, and what was answered.
CREATE TABLE requests (key text PRIMARY KEY, asked jsonb NOT NULL, answer jsonb, at timestamptz NOT NULL DEFAULT now());

INSERT INTO wallets VALUES ('alice', 10000);
