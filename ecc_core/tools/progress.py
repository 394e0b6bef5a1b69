"""Progress on standard error, for runs that turn out to take more than a moment."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

_PATIENCE = 3.0  # seconds


def progress_bar(label: str, *, enabled: bool = True, **options: Any) -> "tqdm[Any]":
    """A bar that appears after a few seconds. In a log file it moves only now and then."""
    options.setdefault("delay", _PATIENCE)
    interval = 0.1 if sys.stderr.isatty() else 2.0
    return tqdm(desc=label, disable=not enabled, leave=False, mininterval=interval, **options)


@contextmanager
def waiting(label: str, *, enabled: bool = True) -> Iterator[None]:
    """A running clock, for a step that cannot say how far it has come."""
    finished = threading.Event()
    with progress_bar(label, enabled=enabled, bar_format="{desc} [{elapsed}]", miniters=0) as bar:

        def tick() -> None:
            while not finished.wait(0.5):
                bar.update(0)

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield
        finally:
            finished.set()
            clock.join()
