"""Turns a URL into an entry of `databases` that holds no secret."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.settings import parse_settings
from datahub_freshness_action.common.text import listed
from datahub_freshness_action.databases.config import EVERY_DATABASE, DatabaseConfig
from datahub_freshness_action.databases.urls import Address, parse_url
from datahub_freshness_action.freshness.commands.init.quoting import can_be_written, literal
from datahub_freshness_action.freshness.commands.init.survey import CatalogDatabase
from datahub_freshness_action.freshness.commands.init.variables import Variables

# Drivers take secrets under many names, so any other option keeps the whole URL out of the file.
_HARMLESS_OPTIONS = {"catalog", "charset", "http_path", "location", "role", "sslmode", "warehouse"}
_PASSWORD = re.compile(r"^([^/]*//[^:/?]*):[^/?]*@")
_STARTS_AS_A_URL = re.compile(r"[\w+]+://|\$\{")
# Any other name could add an option to the connection string that it is put in.
_PLAIN_NAME = re.compile(r"\w[\w$-]*")


class GivenUrl:
    """A URL as it was typed. All of it, or its password, may be a `${VARIABLE}`."""

    def __init__(self, typed: str, variables: Variables) -> None:
        self._typed, self._variables = typed.strip(), variables
        self._text = (variables.resolve(self._typed) or self._typed).strip()
        if self._text.startswith("jdbc:"):
            raise ExplainedError("leave out `jdbc:`, and write the login as user:password@host.")
        try:
            self.address: Address = parse_url(self._text)
        except ValueError as error:
            raise ExplainedError(str(error)) from None
        if not f"{self._text}{self.address.password}".isprintable():
            raise ExplainedError("the URL holds a line break or other stray character.")
        is_typed_out = self._text == self._typed
        if is_typed_out and "${" in f"{self.address.username}{self.address.host}":
            raise ExplainedError("only the whole URL or its password may be a variable.")
        self._password_is_variable = is_typed_out and variables.resolve(self.address.password or "")

    def names_no_database_of(self, database: CatalogDatabase) -> bool:
        return not database.engine.database_name(self.address)

    def check_for(self, database: CatalogDatabase) -> None:
        block = {"platform": database.platform, "database": database.name, "timezone": "UTC"}
        parse_settings(DatabaseConfig, block | {"url": self._text})
        is_plain = database.name == EVERY_DATABASE or _PLAIN_NAME.fullmatch(database.name)
        if self.names_no_database_of(database) and not is_plain:
            raise ExplainedError("this database has an unusual name, so put it in the URL.")

    def keys_for(self, database: CatalogDatabase) -> dict[str, str]:
        """`url`, and `password` if there is one, as YAML."""
        address, variables = self.address, self._variables
        if self._text != self._typed:
            return {"url": self._typed}
        if not self._password_is_variable and (held := variables.holding(self._text)):
            return {"url": held}
        stem = f"{database.platform} {database.prefix} {database.env.removeprefix('PROD')}"
        bare = _PASSWORD.sub(r"\1@", self._text)
        is_harmless = address.options.keys() <= _HARMLESS_OPTIONS and can_be_written(bare)
        # Spaces around a value are dropped, but they last in a URL.
        is_padded = (address.password or "").strip() != (address.password or "")
        if is_padded or not (is_harmless or self._password_is_variable):
            meaning = f"the whole URL of {database.label}"
            return {"url": variables.keep(self._text, named_after=f"{stem} url", meaning=meaning)}
        if not address.password:
            return {"url": literal(bare)}
        if self._password_is_variable:
            if is_harmless:
                return {"url": literal(bare), "password": address.password}
            meaning = f"the URL of {database.label}, without its password"
            url = variables.keep(bare, named_after=f"{stem} url", meaning=meaning)
            return {"url": url, "password": address.password}
        meaning = f"the password of {database.label}"
        if address.password not in self._text:
            meaning += ", without the URL's % escapes"
        password = variables.keep(address.password, named_after=f"{stem} password", meaning=meaning)
        return {"url": literal(bare), "password": password}


class Entry(NamedTuple):
    database: CatalogDatabase
    """Its name is `*` if the entry is for every database of a server."""
    url: GivenUrl

    def serves(self, database: CatalogDatabase) -> bool:
        is_whole_server = self.database.name == EVERY_DATABASE
        return self.database.shares_server_with(database) and (
            is_whole_server or self.database == database
        )

    def keys(self, timezone: str) -> dict[str, str]:
        """As YAML. What the URL or a default says already is left out."""
        database = self.database
        keys = {"platform": database.platform}
        if database.instance:
            keys["platform_instance"] = literal(database.instance)
        if database.env != "PROD":
            keys["env"] = literal(database.env)
        login = self.url.keys_for(database)
        # `status` and `slo` must know the database even where that variable is not set.
        is_variable = login["url"].startswith("$")
        if is_variable or database.name != database.engine.database_name(self.url.address):
            keys["database"] = literal(database.name)
        return keys | login | {"timezone": literal(timezone)}


def entry_for(database: CatalogDatabase, url: GivenUrl) -> Entry:
    url.check_for(database)
    return Entry(database, url)


def whole_server(database: CatalogDatabase) -> CatalogDatabase:
    return database._replace(name=EVERY_DATABASE)


def entries_from(
    options: Sequence[str], databases: Collection[CatalogDatabase], variables: Variables
) -> list[Entry]:
    """Each option is `URL` or `NAME=URL`. An error never repeats one, as it may hold a password."""
    entries: dict[CatalogDatabase, Entry] = {}
    for position, option in enumerate(options, start=1):
        try:
            entry = _entry_from(option.strip(), databases, variables)
            if entries.setdefault(entry.database, entry) is not entry:
                raise ExplainedError(f"{entry.database.label} has a URL already. Give it one.")
        except ExplainedError as error:
            which = f" number {position}" if len(options) > 1 else ""
            raise ExplainedError(f"--database{which}: {error}") from None
    return list(entries.values())


def _entry_from(option: str, databases: Collection[CatalogDatabase], variables: Variables) -> Entry:
    if named := [each for each in databases if option.startswith(f"{each.label}=")]:
        database = max(named, key=lambda each: len(each.label))
        return entry_for(database, GivenUrl(option[len(database.label) + 1 :], variables))
    if "=" in option and not _STARTS_AS_A_URL.match(option.removeprefix("jdbc:")):
        raise ExplainedError(f"what is before the = is not in the list. {_naming(databases)}")
    url = GivenUrl(option, variables)
    return entry_for(_database_at(url, databases), url)


def _database_at(url: GivenUrl, databases: Collection[CatalogDatabase]) -> CatalogDatabase:
    alike = [each for each in databases if url.address.scheme in each.engine.schemes]
    if not alike:
        schemes = listed(sorted({f"{each.engine.schemes[0]}://" for each in databases}))
        raise ExplainedError(f"the databases in the list have URLs that start with {schemes}")
    if all(map(url.names_no_database_of, alike)):
        fitting = alike if len(alike) == 1 else list(dict.fromkeys(map(whole_server, alike)))
    else:
        in_url = {each: each.engine.database_name(url.address) or "" for each in alike}
        # Connectors can lower-case a URN.
        fitting = [each for each in alike if each.name == in_url[each]] or [
            each for each in alike if each.name.lower() == in_url[each].lower()
        ]
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        raise ExplainedError(f"the URL's database is not in the list. {_naming(alike)}")
    candidates = [each for each in alike if each in fitting or whole_server(each) in fitting]
    labels = listed(each.label for each in candidates)
    raise ExplainedError(f"the URL fits {labels}. {_naming(candidates)}")


def _naming(databases: Collection[CatalogDatabase]) -> str:
    return f"Say which it is for, as in --database '{next(iter(databases)).label}=URL'."
