"""Signs records, and holds the lease that vouches for the keys. A typed record has no signature.

A signature is `<public key>.<clock digest>.<Ed25519 signature>`. It covers the dataset's URN and
every other property of the record. The key counts only if it is in that monitor's lease.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from datahub_freshness_action.common.terms import Terms
from datahub_freshness_action.databases.readings import CLOCK_SKEW, Probe
from datahub_freshness_action.freshness.decide.record import SIGNATURE, Record


class Signature(NamedTuple):
    key: str
    clock: str
    """A digest of how the table was read, so that a corrected rule has it read again."""


class Signer:
    """Its private key lives and dies with the process."""

    def __init__(self) -> None:
        # Imported late, for the commands that neither sign nor verify.
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self._private = Ed25519PrivateKey.generate()
        self.key = b64encode(self._private.public_key().public_bytes_raw()).decode()

    def sign(self, urn: str, record: Record, probe: Probe | None) -> Record:
        clock, terms = clock_digest(probe), record.terms
        proof = b64encode(self._private.sign(_signed_text(urn, record, clock))).decode()
        signature = {SIGNATURE: (f"{self.key}.{clock}.{proof}",)}
        return Record(Terms(terms.tags, {**terms.properties, **signature}))


def signature_on(urn: str, record: Record) -> Signature | None:
    """None unless the record is just as the holder of that key wrote it for this dataset."""
    if not (text := record.text("signature")):
        return None
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key, clock, proof = text.split(".")
        public = Ed25519PublicKey.from_public_bytes(b64decode(key))
        public.verify(b64decode(proof), _signed_text(urn, record, clock))
    except (ValueError, InvalidSignature):
        return None
    return Signature(key, clock)


@lru_cache(maxsize=1_000)
def clock_digest(probe: Probe | None) -> str:
    return sha256(repr(probe).encode(errors="backslashreplace")).hexdigest()[:8]


def _signed_text(urn: str, record: Record, clock: str) -> bytes:
    # JSON may hand 3600.0 back as 3600.
    properties = sorted(
        (name, [each if isinstance(each, str) else float(each) for each in values])
        for name, values in record.terms.properties.items()
        if name != SIGNATURE
    )
    return json.dumps([urn, clock, properties]).encode()


RENEWAL = timedelta(minutes=1)
LIFE = 3 * RENEWAL
# Every run that writes brings a key. Past this, those nearest their end are dropped.
_MOST_KEYS = 5_000


@dataclass(frozen=True, slots=True)
class Lease:
    """This is stored in the catalog, so later releases must go on reading its fields."""

    alive_until: datetime | None = None
    keys: Mapping[str, datetime] = field(default_factory=dict)
    """Each public key, with when the last record that it signed expires."""

    def is_alive(self, now: datetime) -> bool:
        """A time further off than a lease lasts was written by a wrong clock."""
        return self.alive_until is not None and now < self.alive_until <= now + LIFE + CLOCK_SKEW

    def has_records(self, now: datetime) -> bool:
        """Whether any that were signed under it may still be valid."""
        return any(until > now for until in self.keys.values())

    def renewed(self, key: str, needed_until: datetime, now: datetime) -> "Lease":
        """Replicas share the lease, so what another has put in it is kept."""
        keys = {each: until for each, until in self.keys.items() if until > now}
        keys[key] = max(needed_until, keys.get(key, needed_until))
        kept = sorted(keys, key=lambda each: (each == key, keys[each]))[-_MOST_KEYS:]
        alive_until = max(now + LIFE, (self.is_alive(now) and self.alive_until) or now)
        return Lease(alive_until, {each: keys[each] for each in kept})
