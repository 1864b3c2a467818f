"""Ids that are made from what they stand for."""

import json
from hashlib import sha256


def digest(*parts: str, length: int = 32) -> str:
    """An id that is the same on every replica, and safe in a URN whatever it is made from."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:length]
