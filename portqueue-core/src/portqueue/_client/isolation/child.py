"""A child's life: it builds its client, runs the jobs that it is sent, and leaves when they end."""

import multiprocessing
import os
import signal
import socket
import sys
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from typing import cast

from ..._model.checks import MAX_SECONDS
from ..._model.events import PortQueueEvent
from ..._runtime.children import IMPORTING
from ..._runtime.forks import reset_after_fork
from ..._runtime.loops import LoopThread
from ..._runtime.native import start_thread, wait_for_result
from ..._worker.emitter import Emitter
from ..._worker.isolation.errors import pack_error
from ..._worker.isolation.log_records import Forwarder
from ..._worker.isolation.messages import Channel, Emitted, Started
from ..._worker.isolation.process import STOP_SIGNALS
from ..._worker.isolation.values import pack
from ..._worker.surroundings import Surroundings
from ...spec import Driver
from ..signals import StopSwitch
from .blueprint import Blueprint
from .building import build_client
from .jobs import JobRunner
from .relay import ClientsDriver, ClientsPool, Relay


def main(jobs_socket: socket.socket, aborts_socket: socket.socket) -> None:
    channel, aborts = Channel(jobs_socket), Channel(aborts_socket)
    reset_after_fork(channel)
    with ExitStack() as stack:
        stack.callback(channel.close)
        # Nothing listens to this switch. The worker says when to stop, also if a signal reaches us all.
        stack.enter_context(StopSwitch().wired_to_signals())
        if sys.platform != "win32":
            os.setsid()  # so that one signal kills all that the handler starts
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        messages = iter(channel)
        if (blueprint := next(messages, None)) is None:
            return
        try:
            runner = _prepare(blueprint, channel, stack)
        except BaseException as error:
            channel.send(Started(pack_error(error)))
            return
        start_thread(partial(runner.obey, aborts), "portqueue-aborts")
        channel.send(Started(None))
        runner.serve(messages)


def _prepare(blueprint: Blueprint, channel: Channel, stack: ExitStack) -> JobRunner:
    process, forwarder = multiprocessing.current_process(), Forwarder(channel.send)
    process.name = IMPORTING
    forwarder.take_over(blueprint.log_levels)
    client = build_client(blueprint)
    forwarder.take_over(blueprint.log_levels)
    process.name = f"portqueue-child-{blueprint.queue}"
    host, connections = client._host, client._connections
    host.serve_parent(channel.send, blueprint.instance_name)
    _forward_events(host.events, channel)
    stack.callback(client.sync.shutdown)

    context = copy_context()
    thread, driver = LoopThread("portqueue-child"), cast("Driver", ClientsDriver(connections))
    services = host.services(ClientsPool(connections), context, driver)
    declaration = client._registry.declared[blueprint.queue]
    runner = JobRunner(declaration, blueprint.limits, services, Relay(channel, connections), channel, thread)
    surroundings = Surroundings(client, context, host.events)
    stack.callback(lambda: wait_for_result(thread.submit(surroundings.leave(MAX_SECONDS))))
    wait_for_result(thread.submit(surroundings.enter(services.hooks_for(blueprint.queue).around_worker)))
    return runner


def _forward_events(events: Emitter, channel: Channel) -> None:
    """The listeners that importing has added here are also in the worker, which is where they run."""

    def forward(kind: PortQueueEvent, event: object) -> None:
        channel.send(Emitted(kind, pack(event)))

    events.listeners.clear()
    for kind in PortQueueEvent:
        events.subscribe(kind, partial(forward, kind), None)
