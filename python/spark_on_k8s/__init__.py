"""Private Spark Connect servers on Kubernetes."""


def __getattr__(name: str) -> str:
    if name == "__version__":
        from spark_on_k8s._binary import binary_version

        return binary_version()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
