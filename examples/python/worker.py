"""Takes payments from a Redis list. Each stays in Redis until it has been committed, and a repeat is skipped."""

import json
import os

import psycopg
import redis

queue = redis.from_url(os.environ["REDIS_URL"])
db = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)

# Any error ends the process. Its successor starts by putting back what was in hand.
while queue.lmove("payments:in-hand", "payments", "LEFT", "RIGHT"):
    pass

while True:
    message = queue.blmove("payments", "payments:in-hand", 0, "RIGHT", "LEFT")
    payment = json.loads(message)
    with db.transaction():
        if db.execute("INSERT INTO payments (id) VALUES (%(id)s) ON CONFLICT DO NOTHING", payment).rowcount:
            db.execute("UPDATE wallets SET cents = cents - %(cents)s WHERE id = %(wallet)s", payment)
    queue.lrem("payments:in-hand", 1, message)
