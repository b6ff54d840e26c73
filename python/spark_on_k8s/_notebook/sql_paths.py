"""Finds the files that a SQL statement reads."""

from __future__ import annotations

import re
from collections.abc import Callable

from spark_on_k8s._errors import ConnectError

# All but the last alternative are there to be passed over. A DELETE must not be aimed at a copy.
_FILES_IN_SQL = re.compile(
    r"""'(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*" | `[^`]*` | --[^\r\n]* | /\*.*?\*/ | \bDELETE\s+FROM\b
    | (?P<before>\b(?:FROM|JOIN|USING)\s+(?P<format>\w+)\s*\.\s*)`(?P<path>[^`]+)`""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)

_FILE_OF_VIEW = re.compile(
    r"""(?P<before>\A\s*CREATE\s+(?:OR\s+REPLACE\s+)?(?:GLOBAL\s+)?TEMP(?:ORARY)?\s+VIEW\b[^'"]*?\bUSING\s+
    (?P<format>[\w.]+)\s+OPTIONS\s*\((?:.*?,)??\s*['"`]?path['"`]?\s*=?\s*)(?P<quote>['"])(?P<path>[^'"\\]+)(?P=quote)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_LASTING_VIEW = re.compile(r"(\A|[\r\n])\s*(CREATE\s+(OR\s+REPLACE\s+)?|ALTER\s+)VIEW\b", re.IGNORECASE)


def with_copies(query: str, readable: Callable[[str, str], str]) -> str:
    """`readable` takes a format and a path, and gives the location to put in the path's place."""

    def replace(found: re.Match[str]) -> str:
        if not found["path"]:
            return found[0]
        return f"{found['before']}`{readable(found['format'], found['path']).replace('`', '``')}`"

    def replace_option(found: re.Match[str]) -> str:
        location = readable(found["format"], found["path"])
        return found["before"] + "'" + location.replace("\\", "\\\\").replace("'", "\\'") + "'"

    changed = _FILE_OF_VIEW.sub(replace_option, _FILES_IN_SQL.sub(replace, query))
    if changed.count("scratch:/") > query.count("scratch:/") and _LASTING_VIEW.search(query):
        raise ConnectError(
            "a lasting view cannot read the notebook's files, since the next server would not have them; "
            "make it TEMPORARY, or use CREATE TABLE ... AS SELECT"
        )
    return changed
