"""Use an rwt cluster from another app, with Celery alone.

pip install "celery[redis]"
RWT_REDIS_URL=redis://:password@host:6379/0 python celery_sender.py
"""

import json
import os

from celery import Celery, chord

url = os.environ["RWT_REDIS_URL"]
app = Celery(broker=url, backend=url)

ring = {"edges": [[node, (node + 1) % 50] for node in range(50)]}
star = {"edges": [["hub", f"leaf {node}"] for node in range(49)]}

# One task.
signature = app.send_task("rwt.signature", kwargs={"graph": ring}, queue="rwt").get(timeout=60)

# A chord: two signatures side by side, then their comparison.
both = [app.signature("rwt.signature", kwargs={"graph": g}, queue="rwt") for g in (ring, star)]
comparison = chord(both)(app.signature("rwt.compare", queue="rwt")).get(timeout=60)

print(json.dumps({"signature": signature, "comparison": comparison}))
