CREATE TABLE transfers (id text PRIMARY KEY, source text NOT NULL, target text NOT NULL, cents bigint NOT NULL);

-- One queue for each bank. head numbers its messages; sent says how far the relay has got.
CREATE TABLE queues (bank text PRIMARY KEY, head bigint NOT NULL DEFAULT 0, sent bigint NOT NULL DEFAULT 0);
CREATE TABLE outbox (bank text, number bigint, account text NOT NULL, cents bigint NOT NULL, PRIMARY KEY (bank, number));

CREATE TABLE directory (account text PRIMARY KEY, bank text NOT NULL REFERENCES queues);

INSERT INTO queues (bank) VALUES ('A'), ('B');
INSERT INTO directory VALUES ('A1', 'A'), ('A2', 'B');
