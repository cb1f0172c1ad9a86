"""Watching the processes that a test has started."""

import time
from contextlib import suppress

import psutil


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_all_end(processes):
    assert processes
    try:
        wait_until(lambda: all(map(is_gone, processes)), 30)
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def descendants(dsh, mentioning=""):
    found = []
    for process in psutil.Process(dsh.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if mentioning in " ".join(process.cmdline()):
                found.append(process)
    return found
