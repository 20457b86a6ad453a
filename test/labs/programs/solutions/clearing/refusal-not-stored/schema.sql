-- At C
CREATE TABLE transfers (
  key         text PRIMARY KEY,
  payer       text NOT NULL,
  payee       text NOT NULL,
  cents       bigint NOT NULL,
  route       text NOT NULL,
  accepted_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE outbox (
  n            bigserial PRIMARY KEY,
  id           uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
  key          text NOT NULL REFERENCES transfers,
  account      text NOT NULL,
  cents        bigint NOT NULL,
  needs_cover  boolean NOT NULL,
  confirmed_at timestamptz
);

-- At A and B
CREATE TABLE inbox (
  id     text PRIMARY KEY,
  posted boolean NOT NULL,
  at     timestamptz NOT NULL DEFAULT now()
);
