"""Verified writes: of a vocabulary's terms on other people's entities, and of whole aspects."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from datahub_freshness_action.catalog.connection import Connection
from datahub_freshness_action.catalog.errors import NotVerified
from datahub_freshness_action.catalog.read.entities import Entity, EntityReader, Selection
from datahub_freshness_action.catalog.vocabulary import Vocabulary
from datahub_freshness_action.catalog.write.definitions import Term, creation_of, define_terms
from datahub_freshness_action.catalog.write.existence import existence_checks
from datahub_freshness_action.catalog.write.patches import (
    PROPOSALS_PER_ENTITY,
    fail_if_deleted,
    patches,
)
from datahub_freshness_action.catalog.write.readback import (
    WRITTEN_ASPECTS,
    Edit,
    Result,
    Verified,
    WriteFailure,
    judge_write,
    was_overtaken,
)
from datahub_freshness_action.catalog.write.sender import (
    PROPOSALS_PER_REQUEST,
    ReadBack,
    Sender,
    Write,
)
from datahub_freshness_action.catalog.write.upserts import Upsert
from datahub_freshness_action.common.terms import Terms
from datahub_freshness_action.common.urns import entity_type

EDITS_PER_REQUEST = PROPOSALS_PER_REQUEST // PROPOSALS_PER_ENTITY


class Writer:
    def __init__(
        self, connection: Connection, reader: EntityReader, vocabulary: Vocabulary
    ) -> None:
        self._connection = connection
        self._reader = reader
        self._vocabulary = vocabulary
        self._terms_exist = False
        self.verified = 0
        """How many entities `write` and `upsert` have written and read back."""

    def define_terms(self) -> list[Term]:
        created = define_terms(self._connection, self._reader, self._vocabulary)
        self._terms_exist = True
        return created

    def write(self, edits: Sequence[Edit]) -> dict[str, Result]:
        return self._counted(self.send(edits)())

    def send(self, edits: Sequence[Edit]) -> ReadBack:
        """The first half of `write`, so that more can be sent while these are read back."""
        for edit in edits:
            self._vocabulary.require(edit.wanted)
            if not edit.before.is_live:
                raise ValueError(f"{edit.before.urn} is not in the catalog: a write would add it")
        return self._send_edits(edits, self._send_terms)

    def erase(self, entities: Sequence[Entity]) -> dict[str, Result]:
        """Take all our terms off. Unlike `write`, this defines no term, and it serves
        soft-deleted entities too."""
        return self._send_edits([Edit(each, Terms()) for each in entities], self._send)()

    def upsert(self, upserts: Sequence[Upsert]) -> dict[str, Result]:
        selection: dict[str, dict[str, None]] = defaultdict(dict)
        for each in upserts:
            selection[entity_type(each.before.urn)] |= dict.fromkeys(each.aspects)
        return self._counted(self._send([_upserting(each) for each in upserts], selection)())

    def write_along(self, pairs: Sequence[tuple[Edit, Upsert]]) -> dict[str, Result]:
        """Terms and whole aspects of an entity, both or neither."""
        return self._send_terms(*self._paired(pairs))()

    def erase_along(self, upserts: Sequence[Upsert]) -> dict[str, Result]:
        """As `erase`, together with whole aspects."""
        return self._send(*self._paired([(Edit(e.before, Terms()), e) for e in upserts]))()

    def _counted(self, results: dict[str, Result]) -> dict[str, Result]:
        self.verified += sum(isinstance(each, Verified) for each in results.values())
        return results

    def _send_edits(
        self, edits: Sequence[Edit], send: Callable[[list[Write], Selection], ReadBack]
    ) -> ReadBack:
        """Each under a condition that fails if its entity has been deleted meanwhile."""
        writes = {edit.before.urn: self._as_write(edit) for edit in edits}
        unguarded = [urn for urn, write in writes.items() if not fail_if_deleted(write.proposals)]
        failures: dict[str, Result] = {}
        for urn, check in existence_checks(self._connection, unguarded).items():
            if isinstance(check, WriteFailure):
                failures[urn] = check
                del writes[urn]
            else:
                writes[urn] = replace(writes[urn], proposals=[*writes[urn].proposals, *check])
        written = {entity_type(urn): dict.fromkeys(WRITTEN_ASPECTS) for urn in writes}
        read_back = send(list(writes.values()), written)
        return lambda: failures | read_back()

    def _paired(self, pairs: Sequence[tuple[Edit, Upsert]]) -> tuple[list[Write], Selection]:
        selection: dict[str, dict[str, None]] = defaultdict(dict)
        writes = []
        for edit, upsert in pairs:
            self._vocabulary.require(edit.wanted)
            names = ("structuredProperties", *upsert.aspects, *edit.before.aspects)
            selection[entity_type(edit.before.urn)] |= dict.fromkeys(names)
            writes.append(self._as_write(edit).along_with(_upserting(upsert)))
        return writes, selection

    def _send_terms(self, writes: Sequence[Write], selection: Selection) -> ReadBack:
        if writes and not self._terms_exist:
            try:
                self.define_terms()
            except NotVerified as error:
                failure = WriteFailure("not_stored", str(error))
                return lambda: {write.urn: failure for write in writes}
        read_back = self._send(writes, selection)
        return lambda: self._doubting_terms(read_back())

    def _doubting_terms(self, results: dict[str, Result]) -> dict[str, Result]:
        if not all(isinstance(result, Verified) for result in results.values()):
            # DataHub silently drops a property whose definition someone has deleted.
            self._terms_exist = False
        return results

    def _as_write(self, edit: Edit) -> Write:
        stored = self._vocabulary.terms_in(edit.before.aspects)
        return Write(
            edit.before.urn,
            patches(edit.before, stored, edit.wanted),
            partial(judge_write, edit, vocabulary=self._vocabulary),
            partial(was_overtaken, edit),
        )

    def _send(self, writes: Sequence[Write], selection: Selection) -> ReadBack:
        read_back = partial(self._reader.read, selection=selection)
        existing_tag = next(iter(self._vocabulary.tags.values()))
        return Sender(self._connection, read_back, creation_of(existing_tag)).send(writes)


def _upserting(upsert: Upsert) -> Write:
    return Write(upsert.before.urn, upsert.proposals(), upsert.judge, upsert.has_moved)
