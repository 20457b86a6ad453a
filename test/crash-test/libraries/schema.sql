CREATE TABLE wallets (id text PRIMARY KEY, cents bigint NOT NULL);
CREATE TABLE payments (id text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());
INSERT INTO wallets VALUES ('alice', 10000);
