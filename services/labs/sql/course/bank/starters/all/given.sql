-- The grader makes and fills these tables from its own copy of this file. Any of yours go in schema.sql.
CREATE TABLE accounts (
  id    text PRIMARY KEY,
  cents bigint NOT NULL
);

-- One row for each queue that leads to this bank. nq is how many of its messages have been applied.
CREATE TABLE queues (
  name text PRIMARY KEY,
  nq   bigint NOT NULL
);
