-- The grader runs its own copy of this file in each of the three databases. Your tables go in schema.sql.

-- At A and B: the customers. At C: one row, 'holding', which starts at 0 and must end at 0.
CREATE TABLE accounts (
  id    text PRIMARY KEY,
  cents bigint NOT NULL
);

-- At C: one row for each transfer that is over.
CREATE TABLE outcomes (
  key    text PRIMARY KEY,
  status text NOT NULL CHECK (status IN ('settled', 'refused')),
  at     timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- The rest is the grader's. It notes when each balance changed, and can make a bank fail for a while.
CREATE TABLE postings (
  account text NOT NULL,
  cents   bigint NOT NULL,
  at      timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE TABLE outages (reason text NOT NULL);

CREATE FUNCTION note_posting() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM outages) THEN
    RAISE 'this bank is out of order; try again later';
  END IF;
  INSERT INTO postings (account, cents) VALUES (NEW.id, NEW.cents - OLD.cents);
  RETURN NEW;
END $$;

CREATE TRIGGER note_posting AFTER UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION note_posting();
