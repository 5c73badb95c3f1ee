"""Running the server in one process or several, and stopping them."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from types import FrameType

# It is given a function that says when to stop.
Work = Callable[[Callable[[], bool]], None]
logger = logging.getLogger("tembory.server")


def stop_signal() -> threading.Event:
    """Set by SIGTERM or Ctrl+C."""
    told_to_stop = threading.Event()

    def stop(number: int, _frame: FrameType | None) -> None:
        if number == signal.SIGINT and told_to_stop.is_set():
            os._exit(130)  # A second Ctrl+C does not wait.
        told_to_stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    return told_to_stop


def run_processes(work: Work, *, count: int, listener: socket.socket) -> None:
    """One process needs no master, which would double the memory. Of several, one that dies is replaced."""
    told_to_stop = stop_signal()
    if count == 1:
        return work(told_to_stop.is_set)
    children: list[BaseProcess] = []
    while not told_to_stop.is_set():
        for child in [child for child in children if not child.is_alive()]:
            logger.error("A web process ended with status %s. Another takes its place.", child.exitcode)
            children.remove(child)
        while len(children) < count:
            children.append(multiprocessing.get_context("fork").Process(target=_child, args=[work, os.getpid()]))
            children[-1].start()
        told_to_stop.wait(1)
    listener.close()
    for child in children:
        child.terminate()
    for child in children:
        child.join()


def _child(work: Work, master: int) -> None:
    told_to_stop = stop_signal()
    # Ctrl+C reaches every process in the terminal, and the master passes it on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    work(lambda: told_to_stop.is_set() or os.getppid() != master)
