"""A WSGI application. support/deploys.py says what it answers."""

import os
import time
from collections.abc import Iterable
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIEnvironment

READY_AT = time.monotonic() + int(os.environ["WARM_MS"]) / 1000


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    status = "200 OK" if time.monotonic() >= READY_AT else "503 Service Unavailable"
    time.sleep(int(parse_qs(environ["QUERY_STRING"]).get("ms", ["0"])[0]) / 1000)
    body = os.environ["VERSION"].encode()
    start_response(status, [("Content-Length", str(len(body)))])
    return [body]
