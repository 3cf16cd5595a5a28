"""A lock between threads that a forked process can still take."""

import os
import threading


class ForkSafeLock:
    """Make it once, at a module's top level: it is registered for the life of the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        """The thread that held the lock at a fork does not exist in the child, and would never release it."""
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
