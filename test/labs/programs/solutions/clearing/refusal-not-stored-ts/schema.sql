CREATE TABLE transfers (key text PRIMARY KEY, payer text, payee text, cents bigint, route text);
CREATE TABLE outbox (id bigserial PRIMARY KEY, key text, leg text, account text, cents bigint, guarded boolean, done boolean DEFAULT false, UNIQUE (key, leg));
CREATE TABLE inbox (key text, leg text, ok boolean, PRIMARY KEY (key, leg));
