"""A server's settings, its identity, and the errors of its life cycle."""

from spark_on_k8s._config import ConnectServerConfig
from spark_on_k8s._errors import (
    ConnectServerCreateError,
    ConnectServerError,
    ConnectServerOwnershipError,
    ConnectServerTimeout,
)
from spark_on_k8s._handle import ConnectServerHandle
from spark_on_k8s.utils.run import RunHandle

__all__ = [
    "ConnectServerConfig",
    "ConnectServerCreateError",
    "ConnectServerError",
    "ConnectServerHandle",
    "ConnectServerOwnershipError",
    "ConnectServerTimeout",
    "RunHandle",
]
