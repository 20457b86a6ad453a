-- The grader makes and fills this table from its own copy of this file. Yours go in schema.sql.
CREATE TABLE wallets (
  id    text PRIMARY KEY,
  cents bigint NOT NULL
);
