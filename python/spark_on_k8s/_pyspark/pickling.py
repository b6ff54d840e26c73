"""Lets a session meet each function that PySpark pickles for it.

PySpark makes these objects in many places, by their own classes, so the classes themselves are changed.
"""

from __future__ import annotations

import functools
from typing import Any

from pyspark.sql.connect.expressions import PythonUDF
from pyspark.sql.connect.plan import PythonDataSource, PythonUDTF
from pyspark.sql.connect.streaming.readwriter import DataStreamWriter

from spark_on_k8s._pyspark.client import Client


def _follow_plans(kind: Any) -> None:
    to_plan = kind.to_plan

    def to_prepared_plan(self: object, session: object) -> Any:
        plan = to_plan(self, session)
        if isinstance(session, Client):
            session.udfs.prepare(plan, vars(self))
        return plan

    kind.to_plan = to_prepared_plan


def _follow_streams(method: str, part: str) -> None:
    plain = getattr(DataStreamWriter, method)

    @functools.wraps(plain)
    def prepared(writer: Any, *given: object, **named: object) -> Any:
        result = plain(writer, *given, **named)
        if isinstance(client := writer._session.client, Client):
            function = getattr(writer._write_proto, part).python_function
            client.udfs.prepare(function, (given, named), for_stream=True)
        return result

    setattr(DataStreamWriter, method, prepared)


def follow_udfs() -> None:
    """Other sessions' functions pass through unchanged."""
    for kind in (PythonUDF, PythonUDTF, PythonDataSource):
        _follow_plans(kind)
    _follow_streams("foreachBatch", "foreach_batch")
    _follow_streams("foreach", "foreach_writer")
