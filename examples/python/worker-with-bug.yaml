worker: python3 worker_with_bug.py
setup: schema.sql
send: python3 send.py
