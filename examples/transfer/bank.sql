CREATE TABLE accounts (id text PRIMARY KEY, cents bigint NOT NULL);

-- How many messages from Bank C this bank has applied.
CREATE TABLE processed (nq bigint NOT NULL);
INSERT INTO processed VALUES (0);
