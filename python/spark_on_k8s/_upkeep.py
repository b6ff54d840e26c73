"""Looking after named servers: the list of them, their size, and their earlier jobs."""

from __future__ import annotations

import os

from spark_on_k8s._bridge.process import Call
from spark_on_k8s._bridge.requests import ask, hold
from spark_on_k8s._notebook import pages
from spark_on_k8s._notebook.progress import choose_progress
from spark_on_k8s._reports import Names, Report, Size
from spark_on_k8s.client import SparkOnK8S


def names(
    *,
    namespace: str | None = None,
    kubeconfig: str | os.PathLike[str] | None = None,
    context: str | None = None,
) -> Names:
    """Your named servers on this cluster, stopped ones too."""
    selection = SparkOnK8S(kubeconfig=kubeconfig, context=context)._selection
    return Names(map(Report, ask("names", {**selection, "namespace": namespace})["items"]))


def scale(
    name: str = "spark-connect",
    executors: int | None = None,
    *,
    min_executors: int | None = None,
    max_executors: int | None = None,
    namespace: str | None = None,
    token_env: str | None = None,
    kubeconfig: str | os.PathLike[str] | None = None,
    context: str | None = None,
) -> Size:
    """As `spark.server.scale()`, by name. A stopped server keeps the size for its next start."""
    request = {
        **SparkOnK8S(kubeconfig=kubeconfig, context=context)._selection,
        "name": name,
        "namespace": namespace,
    }
    options = {"executors": executors, "min_executors": min_executors, "max_executors": max_executors}
    return Size(
        ask("scale", {**request, "source": "scale()", "options": options, "token_env": token_env})["size"]
    )


class History:
    """Spark's history server, which runs until `close()`, the end of a `with`, or the end of this process."""

    def __init__(self, call: Call, url: str) -> None:
        self._call, self.url = call, url

    def close(self) -> None:
        self._call.close()

    def __enter__(self) -> History:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Spark history, closed>" if self._call.end() else f"<Spark history at {self.url}>"

    def _repr_html_(self) -> str | None:
        return None if self._call.end() else f"Spark history: {pages.link(self.url + '/')}"


def history(
    name: str = "spark-connect",
    *,
    namespace: str | None = None,
    kubeconfig: str | os.PathLike[str] | None = None,
    context: str | None = None,
    timeout: float | None = None,
    progress: bool = True,
) -> History:
    """Opens the earlier jobs of your server `name`, which needs a disk and may be stopped."""
    request = {
        **SparkOnK8S(kubeconfig=kubeconfig, context=context)._selection,
        "name": name,
        "namespace": namespace,
    }
    call, answer = hold("history", {**request, "timeout": timeout}, choose_progress(progress))
    return History(call, answer["url"])
