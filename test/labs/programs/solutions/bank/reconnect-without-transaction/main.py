import psycopg

from service import connect, serve


def apply(db, m):
    (nq,) = db.execute("SELECT nq FROM queues WHERE name = %s FOR UPDATE", [m["queue"]]).fetchone()
    if m["seq"] != nq + 1:
        return nq
    db.execute("UPDATE accounts SET cents = cents + %s WHERE id = %s", [m["cents"], m["account"]])
    db.execute("UPDATE queues SET nq = %s WHERE name = %s", [m["seq"], m["queue"]])
    return m["seq"]


def receive(db, headers, message):
    try:
        with db.transaction():
            nq = apply(db, message)
    except psycopg.OperationalError:
        # safe to repeat, apply() checks NQ again. `with` commits at the end.
        with connect() as fresh:
            nq = apply(fresh, message)
    return 200, {"nq": nq}


serve({"/messages": receive})
