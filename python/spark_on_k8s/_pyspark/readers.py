"""Readers whose paths mean this machine. Every way to load ends in `_df`."""

from __future__ import annotations

from pyspark.sql import DataFrame
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.streaming.readwriter import DataStreamReader

from spark_on_k8s._pyspark.paths import Paths


class Reader(DataFrameReader):
    __doc__ = DataFrameReader.__doc__

    def __init__(self, session: SparkSession, paths: Paths) -> None:
        super().__init__(session)
        self._paths = paths

    def _df(self, plan: LogicalPlan) -> DataFrame:  # type: ignore[override, unused-ignore]
        return super()._df(self._paths.for_reading(plan))


class StreamReader(DataStreamReader):
    __doc__ = DataStreamReader.__doc__

    def __init__(self, session: SparkSession, paths: Paths) -> None:
        super().__init__(session)
        self._paths = paths

    def _df(self, plan: LogicalPlan) -> DataFrame:  # type: ignore[override, unused-ignore]
        return super()._df(self._paths.for_reading(plan))
