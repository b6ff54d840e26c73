"""Readers whose paths mean this machine. Every way to load ends in `_df`."""

from __future__ import annotations

from pyspark.sql import DataFrame
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.streaming.readwriter import DataStreamReader

from spark_on_k8s._pyspark.paths import Paths


def _shown_as(kind: type, reader: object) -> str:
    """PySpark's own examples, and so users' doctests, expect its class's name."""
    return f"<{kind.__module__}.{kind.__name__} object at {id(reader):#x}>"


class Reader(DataFrameReader):
    __doc__ = DataFrameReader.__doc__

    def __init__(self, session: SparkSession, paths: Paths) -> None:
        super().__init__(session)
        self._paths = paths

    def _df(self, plan: LogicalPlan) -> DataFrame:  # type: ignore[override, unused-ignore]
        return super()._df(self._paths.for_reading(plan))

    def __repr__(self) -> str:
        return _shown_as(DataFrameReader, self)


class StreamReader(DataStreamReader):
    __doc__ = DataStreamReader.__doc__

    def __init__(self, session: SparkSession, paths: Paths) -> None:
        super().__init__(session)
        self._paths = paths

    def _df(self, plan: LogicalPlan) -> DataFrame:  # type: ignore[override, unused-ignore]
        return super()._df(self._paths.for_reading(plan))

    def __repr__(self) -> str:
        return _shown_as(DataStreamReader, self)
