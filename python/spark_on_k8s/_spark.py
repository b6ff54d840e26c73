"""PySpark's Connect session, made to suit a tunnel. Only this module brings PySpark in."""

from __future__ import annotations

import atexit
import contextlib
import copy
import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any, cast

import grpc  # type: ignore[import-untyped, unused-ignore]
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql.connect.client import DefaultChannelBuilder  # type: ignore[attr-defined, unused-ignore]
from pyspark.sql.connect.client.retries import RetryPolicy
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.streaming.readwriter import DataStreamReader

from spark_on_k8s._bridge import ask
from spark_on_k8s._errors import ConnectError
from spark_on_k8s._files import NotebookFiles
from spark_on_k8s._handle import ConnectServerHandle
from spark_on_k8s._magic import add_sql_cells
from spark_on_k8s._models import follow_models
from spark_on_k8s._process import holder
from spark_on_k8s._query_errors import with_advice
from spark_on_k8s._query_progress import QueryProgress
from spark_on_k8s._route import Destination
from spark_on_k8s._storage import ServerStorage
from spark_on_k8s._udfs import Udfs, follow_udfs

_RELEASE_SECONDS = 20
_VERSION_SECONDS = 5
# gRPC's own pause between attempts grows to two minutes, and so would the wait after an outage.
_MAX_RECONNECT_PAUSE_MILLIS = 2000

follow_models()
follow_udfs()


class _Channel(DefaultChannelBuilder):
    """With a `token`, PySpark switches to TLS unless the host is spelt "localhost", and it takes one from
    SPARK_CONNECT_AUTHENTICATE_TOKEN unasked. So ours travels as plain metadata, and there is never a `token`.
    """

    @property
    def token(self) -> None:
        return None


class _Deadline(grpc.UnaryUnaryClientInterceptor):  # type: ignore[misc, unused-ignore]
    """PySpark's calls have no time limit. This gives one to a thread's calls within `after()`."""

    def __init__(self) -> None:
        self._local = threading.local()

    def __deepcopy__(self, _: object) -> _Deadline:
        return self  # cloneSession() copies the channel's builder

    @contextlib.contextmanager
    def after(self, seconds: float) -> Iterator[None]:
        outer = dict(vars(self._local))
        self._local.end = min(time.monotonic() + seconds, outer.get("end", math.inf))
        try:
            yield
        finally:
            del self._local.end
            vars(self._local).update(outer)

    def remaining(self) -> float | None:
        return max(self._local.end - time.monotonic(), 0.001) if hasattr(self._local, "end") else None

    def intercept_unary_unary(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        if (seconds := self.remaining()) is not None:
            client_call_details = client_call_details._replace(timeout=seconds)
        return continuation(client_call_details, request)


class _GiveUp(RetryPolicy):
    """PySpark retries for ten minutes. This comes first among its policies, and raises if that is no use."""

    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__()
        self._check = check

    def can_retry(self, exception: BaseException) -> bool:
        if isinstance(exception, grpc.RpcError) and exception.code() == grpc.StatusCode.UNAVAILABLE:
            self._check()
        return False


class _ServerVersion:
    """Asks once, and gives empty text if the server does not tell."""

    def __init__(self, client: Any, deadline: _Deadline) -> None:
        self._client, self._deadline = client, deadline
        self._known: str | None = None

    def __call__(self) -> str:
        if self._known is None:
            self._known = ""
            with contextlib.suppress(Exception), self._deadline.after(_VERSION_SECONDS):
                self._known = self._client._analyze(method="spark_version").spark_version
        return self._known or ""


class _Route:
    """Where a session's calls go. A named server's tunnel can be swapped for a new one on the same port."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.deadline = _Deadline()
        self.advice = ""
        self.stopping = False
        self.max_transfer: str | None = None
        self.shows_progress = True

    def end(self) -> str:
        end = self.destination.end()
        return end and end + self.advice

    def check_worth_retrying(self) -> None:
        if end := self.end():
            raise ConnectError(end) from None
        if self.stopping or self.deadline.remaining() is not None:
            raise _Unreachable(f"{self.destination.endpoint} does not answer")


class _Unreachable(ConnectError):
    pass


class Session(SparkSession):
    """An ordinary Spark Connect session, which also works in a `with` and shows its server in a notebook."""

    _route: _Route
    _files: NotebookFiles
    _udfs: Udfs
    _owner: int
    _runtime = ""
    _on_stop: Callable[[], None] | None = None

    @classmethod
    def open(cls, destination: Destination, timeout: float) -> Session:
        route = _Route(destination)
        target = ask("target", {"profile": destination.profile})
        channel = _Channel(target["url"], [("grpc.max_reconnect_backoff_ms", _MAX_RECONNECT_PAUSE_MILLIS)])
        if not target["proxied"]:
            channel.setChannelOption("grpc.enable_http_proxy", 0)
        if "authorization" in target:
            channel.set("authorization", target["authorization"])
        for name, value in (target.get("headers") or {}).items():
            channel.set(name, value)
        channel.set("spark-on-k8s-holder", holder())
        channel.add_interceptor(route.deadline)

        spark = cls(channel)
        spark._follow(route)
        try:
            if not spark._is_live(timeout):
                raise ConnectError(f"{destination.endpoint} closed a new session")
        except BaseException:
            spark._abandon()
            raise
        spark._activate()
        return spark

    def _follow(self, route: _Route) -> None:
        self._route, self._owner = route, os.getpid()
        client = self.client
        client.set_retry_policies([_GiveUp(route.check_worth_retrying), *client.get_retry_policies()])
        storage = ServerStorage(client, route)
        # PySpark keeps each client until Python exits, which must not keep the session too.
        self._udfs = vars(client)["_udfs"] = Udfs(weakref.proxy(self), storage)
        self._files = NotebookFiles(storage)
        vars(client)["_handle_rpc_error"] = with_advice(
            client._handle_rpc_error, self._udfs.advice_for, _ServerVersion(client, route.deadline)
        )
        vars(client)["_execute"] = self._udfs.for_registrations(client._execute)
        client.register_progress_handler(progress := QueryProgress(route))
        timed = progress.timed(client._execute_and_fetch_as_iterator)
        vars(client)["_execute_and_fetch_as_iterator"] = self._udfs.for_queries(timed)
        vars(client)["execute_command"] = self._files.for_writing(client.execute_command)
        # This runs before PySpark's own exit handler, which would retry a lost server for ten minutes.
        atexit.register(self.stop)

    @property
    def read(self) -> DataFrameReader:
        return self._files.for_reading(super().read)

    @property
    def readStream(self) -> DataStreamReader:
        return self._files.for_reading(super().readStream)

    def sql(self, sqlQuery: str, args: dict[str, Any] | list[Any] | None = None, **kwargs: Any) -> DataFrame:
        return super().sql(self._files.for_sql(sqlQuery), args, **kwargs)

    read.__doc__ = SparkSession.read.__doc__
    readStream.__doc__ = SparkSession.readStream.__doc__
    sql.__doc__ = SparkSession.sql.__doc__

    def install(
        self, *packages: str | os.PathLike[str], requirements: str | os.PathLike[str] | None = None
    ) -> None:
        """Gives this session's UDFs more packages, each as pip takes it. The notebook's own stay as they are.

        The session keeps its views and its cache. After a failure, UDFs have what they had before.
        """
        files = [os.fspath(requirements)] if requirements else []
        self._udfs.environment.install([os.fspath(each) for each in packages], files)

    def cloneSession(self, new_session_id: str | None = None) -> Session:
        clone = self._adopt(super().cloneSession(new_session_id))
        clone._udfs.inherit(self._udfs)
        return clone

    def newSession(self) -> Session:
        """From PySpark 4.3."""
        if not hasattr(SparkSession, "newSession"):
            return cast(Session, super().__getattr__("newSession"))  # PySpark's own refusal
        return self._adopt(super().newSession())

    def _adopt(self, made: SparkSession) -> Session:
        made.__class__ = (
            Session  # PySpark makes one of its own class, and before 4.3 lacks the next attribute
        )
        made.release_session_on_close = True
        sibling = cast(Session, made)
        sibling._follow(copy.copy(self._route))
        sibling._udfs.environment.wishes = self._udfs.environment.wishes
        return sibling

    def __del__(self) -> None:
        """Does nothing, since `stop()` has closed everything. PySpark's own waits for a thread pool that all
        sessions share, which deadlocks if it is collected during another session's call (SPARK-55362).
        """

    def _activate(self) -> None:
        # As PySpark's builder does. Without these, pyspark.sql.functions would look for a local JVM.
        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
        # The builder keeps the first session. But a UDF reads its settings from the active one, whose server
        # may be gone.
        SparkSession._default_session = self
        SparkSession._active_session.session = self
        add_sql_cells()

    def _is_live(self, timeout: float) -> bool:
        """False if the session was stopped or has expired. Raises if the server does not tell."""
        endpoint = self._route.destination.endpoint
        with self._route.deadline.after(timeout):
            while not self.is_stopped:
                try:
                    self.conf.get("spark.app.id", None)
                    return True
                except _Unreachable as error:
                    if (self._route.deadline.remaining() or 0) < 0.5:
                        why = _grpc_details(error.__context__)
                        raise ConnectError(f"{endpoint} did not answer in {timeout:g} s: {why}") from None
                    time.sleep(0.25)
                except PySparkException as error:
                    if "INVALID_HANDLE.SESSION_" in str(error) or self.is_stopped:
                        break
                    raise ConnectError(f"{endpoint}: {_grpc_details(error.__context__ or error)}") from None
        return False

    def _abandon(self) -> None:
        """Closes this end without a word to the server."""
        self.release_session_on_close = False
        self._on_stop = None
        self.stop()

    def stop(self) -> None:
        """Releases the session. The server keeps running."""
        if self._owner != os.getpid():  # a forked child must leave it to the parent
            return
        atexit.unregister(self.stop)
        self._route.stopping = True
        if self._route.end():
            self.release_session_on_close = False
        try:
            with self._route.deadline.after(_RELEASE_SECONDS):
                super().stop()
        finally:
            on_stop, self._on_stop = self._on_stop, None
            if on_stop:
                on_stop()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def server(self) -> ConnectServerHandle | None:
        """The server's identity; None if the session was opened by address alone."""
        return self._route.destination.server

    @property
    def ui_url(self) -> str | None:
        return self._route.destination.ui_url

    def __repr__(self) -> str:
        return f"<SparkSession {self._route.destination.endpoint}{', stopped' if self.is_stopped else ''}>"

    def _repr_html_(self) -> str | None:
        rows = {"Runs": self._runtime, "Session": "stopped" if self.is_stopped else self.session_id}
        return self.server._html({key: text for key, text in rows.items() if text}) if self.server else None


def _grpc_details(error: BaseException | None) -> str:
    if not isinstance(error, grpc.RpcError):
        return str(error)
    if error.code() == grpc.StatusCode.UNAUTHENTICATED:
        return f"the server wants a token, or another one; token_env names its variable ({error.details()})"
    return str(error.details())
