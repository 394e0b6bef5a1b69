"""The cache of compiled simulations, and of the results of synthesis and routing."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from ..errors import ToolError


def _folder(kind: str, key: str) -> Path:
    root = Path(os.environ.get("ECC_CORE_CACHE") or platformdirs.user_cache_path("ecc-core"))
    return root.resolve() / f"{kind}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


def find_cached(kind: str, key: str) -> Path | None:
    """The cache's folder for ``key``, if it has been filled."""
    return folder if (folder := _folder(kind, key)).is_dir() else None


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """The cache's folder for ``key``, which ``build`` fills the first time it is asked for."""
    folder = _folder(kind, key)
    root = folder.parent
    if folder.is_dir():
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".draft-"))
    except OSError as error:
        raise ToolError(
            f"cannot use the cache folder {root}: {error.strerror}; set ECC_CORE_CACHE to another"
        ) from None
    try:
        build(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process has just built the same.
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder
