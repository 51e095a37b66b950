"""A Celery task that is held. Run as a program, this queues one and prints its result."""

import os

from celery import Celery  # type: ignore[import-not-found]
from held_wsgi import hold  # type: ignore[import-not-found]

app = Celery(broker=os.environ["BROKER"], backend=os.environ["BROKER"])
task = app.task(name="hold")(hold)

if __name__ == "__main__" and task.delay().get():
    print("done")
