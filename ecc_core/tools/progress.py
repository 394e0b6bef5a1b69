"""Progress on a terminal, for runs that turn out to take more than a moment."""

import sys
import threading
from collections.abc import Callable, Iterator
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
def waiting(label: str, *, enabled: bool = True) -> Iterator[Callable[[str], None]]:
    """A running clock, for a step that cannot say how far it has come.

    It gives a function with which the step can say what it is doing.
    """
    finished = threading.Event()
    with progress_bar(label, enabled=enabled, bar_format="{desc} [{elapsed}]", miniters=0) as bar:

        def doing(what: str) -> None:
            bar.set_description_str(f"{label}: {what}", refresh=False)

        if bar.disable:
            yield doing
            return

        def tick() -> None:
            while not finished.wait(0.5):
                bar.update(0)

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield doing
        finally:
            finished.set()
            clock.join()
