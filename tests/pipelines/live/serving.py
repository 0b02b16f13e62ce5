"""Serve a dispatcher on loopback, for as long as a test needs it."""

import threading
from contextlib import contextmanager

from pipelines import serving
from pipelines.terminal import server

TOKEN = "a-token-for-this-test"


@contextmanager
def served(dispatcher, state, token=None):
    listener = serving.listen(serving.LOOPBACK, 0, token)
    app = server.new_app(dispatcher, state, token)
    running = serving.new_server(app)
    thread = threading.Thread(target=running.run, args=([listener],))
    thread.start()
    try:
        yield f"http://{serving.LOOPBACK}:{listener.getsockname()[1]}"
    finally:
        running.should_exit = True
        thread.join()
