"""A Celery task that is safe to repeat. Celery has its default settings, unless SAFE is set."""

import os

import psycopg
from celery import Celery

app = Celery("tasks", broker=os.environ["REDIS_URL"])
retries = {}
if "SAFE" in os.environ:
    app.conf.task_acks_late = True
    app.conf.task_reject_on_worker_lost = True
    retries = {"autoretry_for": (psycopg.OperationalError,), "default_retry_delay": 0.2}


@app.task(name="pay", **retries)
def pay(id, cents):
    with psycopg.connect(os.environ["DATABASE_URL"]) as db:
        if db.execute("INSERT INTO payments (id) VALUES (%s) ON CONFLICT DO NOTHING", [id]).rowcount:
            db.execute("UPDATE wallets SET cents = cents - %s", [cents])


if __name__ == "__main__":
    pay.delay("p1", 1000)
