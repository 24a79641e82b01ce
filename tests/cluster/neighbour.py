"""Another Celery app with default settings, on the cluster's Redis. It counts each task's runs."""

import os
import time

from celery import Celery

app = Celery("shop", broker=os.environ["RWT_REDIS_URL"], backend=os.environ["RWT_REDIS_URL"])


@app.task(name="shop.charge")
def charge(order, seconds=0):
    app.backend.client.hincrby("shop:runs", order)
    time.sleep(seconds)


if __name__ == "__main__":
    app.worker_main(["worker", "--concurrency=1", "--hostname=shop", "--without-mingle"])
