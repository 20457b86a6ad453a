"""The classic bug: the payment leaves Redis when it is taken, so it dies with the worker."""

import json
import os

import psycopg
import redis

queue = redis.from_url(os.environ["REDIS_URL"])
db = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)

while True:
    _, message = queue.brpop("payments")
    payment = json.loads(message)
    with db.transaction():
        if db.execute("INSERT INTO payments (id) VALUES (%(id)s) ON CONFLICT DO NOTHING", payment).rowcount:
            db.execute("UPDATE wallets SET cents = cents - %(cents)s WHERE id = %(wallet)s", payment)
