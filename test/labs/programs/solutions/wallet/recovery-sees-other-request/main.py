import psycopg

from service import connect, serve


def process(db, key, wallet, cents):
    with db.transaction():
        claimed = db.execute(
            "INSERT INTO entries (key, wallet, cents) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING RETURNING key",
            [key, wallet, cents],
        ).fetchone()
        if claimed is None:
            row = db.execute("SELECT wallet, cents, status, balance FROM entries WHERE key = %s", [key]).fetchone()
            return (row[2], {"balance": row[3]}) if row[:2] == (wallet, cents) else (422, {})
        (have,) = db.execute("SELECT cents FROM wallets WHERE id = %s FOR UPDATE", [wallet]).fetchone()
        status, balance = (402, have) if have + cents < 0 else (201, have + cents)
        db.execute("UPDATE wallets SET cents = %s WHERE id = %s", [balance, wallet])
        db.execute("UPDATE entries SET status = %s, balance = %s WHERE key = %s", [status, balance, key])
    return status, {"balance": balance}


def add_entry(db, headers, body):
    key = headers["Idempotency-Key"]
    try:
        return process(db, key, body["wallet"], body["cents"])
    except psycopg.OperationalError:
        # Question 1: the COMMIT may have gone through, so find out.
        with connect() as other:
            row = other.execute("SELECT status, balance FROM entries WHERE key = %s", [key]).fetchone()
        if row is None:
            raise
        return row[0], {"balance": row[1]}


serve({"/entries": add_entry})
