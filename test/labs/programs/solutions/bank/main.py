# Advances NQ only if it is what it should be. Of two workers, one changes the row and the other finds it changed.
from service import serve


def receive(db, headers, message):
    with db.transaction():
        advanced = db.execute("UPDATE queues SET nq = nq + 1 WHERE name = %(queue)s AND nq + 1 = %(seq)s", message)
        if advanced.rowcount == 1:
            db.execute("UPDATE accounts SET cents = cents + %(cents)s WHERE id = %(account)s", message)
    (nq,) = db.execute("SELECT nq FROM queues WHERE name = %(queue)s", message).fetchone()
    return 200, {"nq": nq}


serve({"/messages": receive})
