"""Who may do what: DataHub's policies, and the privileges that each endpoint asks for.

Only the users who were given a token here are held to policies. They start with none, as on a
server whose default policies for all users have been switched off.
"""

import json
from collections.abc import Callable, Iterable
from secrets import token_hex

from datahub_freshness_action.common.urns import entity_type
from datahub_freshness_action.sandbox.gms.errors import NotModelled, Rejection
from datahub_freshness_action.sandbox.gms.filters import parse_filter
from datahub_freshness_action.sandbox.gms.index import EntitySearch, Index
from datahub_freshness_action.sandbox.gms.model import Json
from datahub_freshness_action.sandbox.gms.rows import encoded
from datahub_freshness_action.sandbox.gms.store import AspectStore
from datahub_freshness_action.sandbox.server import Request

_MOST_POLICIES = 10_000
_VIEW, _GET = "VIEW_ENTITY_PAGE", "GET_ENTITY_PRIVILEGE"
_EDIT, _DELETE = "EDIT_ENTITY", "DELETE_ENTITY"
_MANAGE_PROPERTIES = "MANAGE_STRUCTURED_PROPERTIES"
# For each operation, the privileges of which any one will do.
_NEEDS = {
    "read": {_VIEW, _GET, _EDIT, _DELETE},
    "create": {"CREATE_ENTITY", _EDIT},
    "update": {_EDIT},
    "delete": {_DELETE},
    "read edges of": {_VIEW, _GET, _EDIT},
    "read timeseries of": {"GET_TIMESERIES_ASPECT_PRIVILEGE", _EDIT, _DELETE},
    "poll": {"GET_METADATA_CHANGE_LOG_EVENTS", "GET_TOPIC_EVENTS"},
}
_NEEDS_BY_TYPE = {
    "dataHubPolicy": {name: {"MANAGE_POLICIES"} for name in ("create", "update", "delete")},
    "structuredProperty": {
        "read": {_VIEW, _MANAGE_PROPERTIES},
        "create": {_MANAGE_PROPERTIES},
        "update": {_EDIT, _MANAGE_PROPERTIES},
        "delete": {_DELETE, _MANAGE_PROPERTIES},
    },
}
_GUARDED_ASPECTS = {
    "operation": "VIEW_DATASET_OPERATIONS",
    "datasetProfile": "VIEW_DATASET_PROFILE",
    "datasetUsageStatistics": "VIEW_DATASET_USAGE",
}


class Access:
    def __init__(self, store: AspectStore, index: Index, default_actor: str) -> None:
        self._default_actor = default_actor
        self._unrestricted: set[str] = set()
        self._store = store
        self._index = index
        self._users: dict[str, str] = {}

    def token_for(self, user: str, *, unrestricted: bool = False) -> str:
        """A new token of the user with this URN. An unrestricted one needs no policy."""
        token = token_hex()
        self._users[f"Bearer {token}"] = user
        if unrestricted:
            self._unrestricted.add(f"Bearer {token}")
        return token

    def actor_of(self, request: Request) -> str:
        return self._users.get(request.authorization, self._default_actor)

    def is_unrestricted(self, request: Request) -> bool:
        return request.authorization in self._unrestricted

    def session(self, request: Request) -> "RestrictedUser | None":
        """None unless the request carries a token from `token_for` that is held to policies."""
        user = self._users.get(request.authorization)
        if user is None or self.is_unrestricted(request):
            return None
        return self._held_to_policies(user)

    def granted_privileges(self, request: Request, given: Json) -> Json:
        """GraphQL's `getGrantedPrivileges`."""
        user, asking = given["input"]["actorUrn"], self.session(request)
        urn = (given["input"].get("resourceSpec") or {}).get("resourceUrn")
        is_own = user == self.actor_of(request)
        if asking and not is_own and "MANAGE_POLICIES" not in asking.privileges_on(None):
            raise Rejection(403, "Unauthorized to get privileges for the given author.")
        if is_own and not asking:
            return {"privileges": sorted(set[str]().union(*_NEEDS.values()))}
        return {"privileges": sorted(self._held_to_policies(user).privileges_on(urn))}

    def _held_to_policies(self, user: str) -> "RestrictedUser":
        # As in DataHub, policies are found through the index, so a new one takes effect late.
        search = EntitySearch(("dataHubPolicy",), parse_filter(None), "", include_removed=False)
        urns, _ = self._index.entities(search, "", _MOST_POLICIES)
        rows = (self._store.read(urn, "dataHubPolicyInfo") for urn in urns)
        policies = [row.value for row in rows if row]
        return RestrictedUser(user, [p for p in policies if _is_for(p, user)], self._store.exists)


class RestrictedUser:
    """One request of one user."""

    def __init__(self, user: str, policies: list[Json], exists: Callable[[str], bool]) -> None:
        self._user = user
        self._policies = policies
        self._exists = exists

    def admit(self, route: str, request: Request, arguments: list[str]) -> None:
        """Raise unless the request may be handled. One URN that is refused fails it all."""
        body = request.json()
        match route:
            case "ingest":
                for each in body["proposals"] if "proposals" in body else [body["proposal"]]:
                    self._require(self._kind_of_write(each), [each["entityUrn"]])
            case "delete":
                self._require("delete", arguments[:1] or [body["urn"]])
            case "batch_get":
                self._require("read", (each["urn"] for each in body))
            case "get_aspect" | "get_entity":
                self._require("read", arguments)
            case "scroll":
                # The type is asked about before any entity is known.
                self._require("read", (f"urn:li:{kind}:" for kind in body.get("entities") or ()))
            case "relationships":
                self._require("read edges of", [None])
            case "timeseries":
                self._require_history(body["urn"], body["aspect"])
            case "events":
                self._require("poll", [None])

    def privileges_on(self, urn: str | None) -> set[str]:
        return {
            name for each in self._policies if _covers(each, urn) for name in each["privileges"]
        }

    def admit_upserts(self, urns: Iterable[str]) -> None:
        for urn in urns:
            self._require("update" if self._exists(urn) else "create", [urn])

    def without_hidden_aspects(self, route: str, answer: bytes) -> bytes:
        """A guarded aspect is left out of an entity, and nothing says so."""
        if route not in ("batch_get", "scroll"):
            return answer
        whole = json.loads(answer)
        for entity in whole if route == "batch_get" else whole["entities"]:
            self._require("read", [entity["urn"]])
            for name in [name for name in entity if not self._may_see(entity["urn"], name)]:
                del entity[name]
        return encoded(whole)

    def _require_history(self, urn: str, aspect_name: str) -> None:
        self._require("read timeseries of", [urn])
        self._require("read", [urn])
        if not self._may_see(urn, aspect_name):
            raise self._refusal("read timeseries of", urn)

    def _kind_of_write(self, proposal: Json) -> str:
        may_create = proposal["changeType"] in ("UPSERT", "CREATE_ENTITY")
        return "create" if may_create and not self._exists(proposal["entityUrn"]) else "update"

    def _may_see(self, urn: str, aspect_name: str) -> bool:
        guard = _GUARDED_ASPECTS.get(aspect_name) if entity_type(urn) == "dataset" else None
        return guard is None or self._holds({guard}, urn)

    def _require(self, operation: str, urns: Iterable[str | None]) -> None:
        for urn in urns:
            needs = _NEEDS | _NEEDS_BY_TYPE.get(entity_type(urn or ""), {})
            if not self._holds(needs[operation], urn):
                raise self._refusal(operation, urn)

    def _holds(self, privileges: set[str], urn: str | None) -> bool:
        return any(
            not privileges.isdisjoint(policy["privileges"]) and _covers(policy, urn)
            for policy in self._policies
        )

    def _refusal(self, operation: str, urn: str | None) -> Rejection:
        return Rejection(403, f"{self._user} is unauthorized to {operation} {urn or 'anything'}")


def _is_for(policy: Json, user: str) -> bool:
    actors = policy["actors"]
    is_named = actors.get("allUsers") or user in actors.get("users", ())
    return policy["state"] != "INACTIVE" and bool(is_named)


def _covers(policy: Json, urn: str | None) -> bool:
    """A check that names no resource passes only a policy that names none."""
    if policy["type"] == "PLATFORM" or "resources" not in policy:
        return True
    if "filter" not in policy["resources"]:
        raise NotModelled("The sandbox reads a policy's resources only from their `filter`")
    criteria = policy["resources"]["filter"]["criteria"]
    return urn is not None and all(_meets(criterion, urn) for criterion in criteria)


def _meets(criterion: Json, urn: str) -> bool:
    fields = {"TYPE": entity_type(urn), "URN": urn}
    condition = criterion.get("condition", "EQUALS")
    if criterion["field"] not in fields or condition not in ("EQUALS", "STARTS_WITH"):
        raise NotModelled("The sandbox's policies match by TYPE or URN, with EQUALS or STARTS_WITH")
    found, values = fields[criterion["field"]], tuple(criterion["values"])
    return found in values if condition == "EQUALS" else found.startswith(values)
