"""What a process may do with a file, found out without touching it."""

import os
from pathlib import Path


def may_write(file: Path) -> bool:
    """And its folder, which is made if it is missing. SQLite keeps its journal there."""
    folder = next(each for each in file.resolve().parents if each.exists())
    is_file_free = not file.exists() or (file.is_file() and os.access(file, os.W_OK))
    return is_file_free and folder.is_dir() and os.access(folder, os.W_OK)
