import json
import os

import redis

payment = {"id": "p1", "wallet": "alice", "cents": 1000}
redis.from_url(os.environ["REDIS_URL"]).lpush("payments", json.dumps(payment))
