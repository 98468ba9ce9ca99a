"""A child of a supervisor or the reloader. Standard input brings its plan, then each request to stop."""

import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

import msgspec

from ..._client.signals import GRACEFULLY, StopSwitch
from ..._model.errors import PortQueueError
from ..._runtime.collector import skip_last_collection
from ..._worker.logs import log
from .application import Application, Plan, load
from .logs import configure_logging
from .process import consume
from .serving import serve


def _obey(orders: BinaryIO, switch: StopSwitch) -> None:
    for line in orders:
        switch.request(int(line))
    switch.request(GRACEFULLY)  # The parent has died.


def _run(work: Callable[[Plan, Application, StopSwitch], None]) -> None:
    skip_last_collection()
    # Handlers, and the programs that they start, must not read the parent's words.
    orders = os.fdopen(os.dup(0), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if not (line := orders.readline()):  # The parent has died already.
        return
    plan, switch, loaded = msgspec.json.decode(line, type=Plan), StopSwitch(), threading.Event()
    configure_logging(plan)
    # An import may never end, and until it does there is no job to wait for.
    switch.listeners.append(lambda _: loaded.is_set() or os._exit(0))
    threading.Thread(target=_obey, args=(orders, switch), name="portqueue-orders", daemon=True).start()
    try:
        application = load(plan)
        loaded.set()
        if not switch.urgency:
            work(plan, application, switch)
    except PortQueueError as error:
        log.error("%s", error)
        sys.exit(1)


def consumer() -> None:
    _run(partial(consume, supervised=True))


def whole_worker() -> None:
    _run(serve)
