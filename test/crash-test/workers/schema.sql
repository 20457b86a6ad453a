CREATE TABLE wallets (id text PRIMARY KEY, cents bigint NOT NULL, nq bigint NOT NULL DEFAULT 0, last_payment text);
CREATE TABLE marks (
  key text PRIMARY KEY,
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  status text NOT NULL DEFAULT 'done',
  answer jsonb,
  leased_until timestamptz,
  at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE TABLE ledger (
  id bigserial PRIMARY KEY,
  payment text NOT NULL,
  cents bigint NOT NULL,
  balance bigint,
  note text,
  at timestamptz(0) NOT NULL DEFAULT now()
);
CREATE TABLE outbox (
  id int GENERATED ALWAYS AS IDENTITY,
  payment jsonb NOT NULL,
  attempts int NOT NULL DEFAULT 0,
  sent_at timestamptz
);
CREATE TABLE receipts (id serial, payment text NOT NULL UNIQUE);
CREATE TABLE heartbeats (worker text PRIMARY KEY, seen timestamptz);

CREATE FUNCTION pay(payment text, amount bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO marks (key) VALUES (payment) ON CONFLICT DO NOTHING;
  IF FOUND THEN UPDATE wallets SET cents = cents - amount; END IF;
END $$;

CREATE FUNCTION take(amount bigint) RETURNS void LANGUAGE sql AS 'UPDATE wallets SET cents = cents - amount';

INSERT INTO wallets (id, cents) VALUES ('alice', 10000);
