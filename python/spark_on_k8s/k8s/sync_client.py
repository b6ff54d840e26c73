"""A choice of cluster, for `SparkOnK8S(k8s_client_manager=...)`."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

__all__ = ["KubernetesClientManager"]


@dataclass(frozen=True)
class KubernetesClientManager:
    """What is left out comes from the environment, as for the command line.

    `in_cluster=True` takes the pod's service account whatever else is given, and False never takes it.
    """

    config_file: str | os.PathLike[str] | None = None
    context: str | None = None
    client_configuration: None = field(default=None, repr=False)
    in_cluster: bool | None = None

    def __post_init__(self) -> None:
        if self.client_configuration is not None:
            raise ValueError(
                "client_configuration is not supported, and ignoring it could pick another cluster; "
                "put its settings in a kubeconfig, and give that as config_file"
            )
        if not isinstance(self.in_cluster, bool | None):
            raise TypeError(f"in_cluster must be True, False or None, not a {type(self.in_cluster).__name__}")
        if self.config_file:  # a notebook may change its folder later
            object.__setattr__(self, "config_file", os.path.abspath(os.path.expanduser(self.config_file)))
