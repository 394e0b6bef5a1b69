"""Progress on a terminal, for runs that turn out to take more than a moment."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

_PATIENCE = 3.0  # seconds


def progress_bar(label: str, *, enabled: bool = True, **options: Any) -> "tqdm[Any]":
    """A bar that appears after a few seconds, if standard error is a terminal."""
    options.setdefault("delay", _PATIENCE)
    hidden = not (enabled and sys.stderr and sys.stderr.isatty())
    return tqdm(desc=label, disable=hidden, leave=False, **options)


@contextmanager
def waiting(label: str, *, enabled: bool = True) -> Iterator[None]:
    """A running clock, for a step that cannot say how far it has come."""
    finished = threading.Event()
    with progress_bar(label, enabled=enabled, bar_format="{desc} [{elapsed}]", miniters=0) as bar:
        if bar.disable:
            yield
            return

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
