CREATE TABLE entries (
  key     text PRIMARY KEY,
  wallet  text NOT NULL,
  cents   bigint NOT NULL,
  status  integer,
  balance bigint
);
