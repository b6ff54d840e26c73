from pathlib import Path

import pytest

from support.cluster import Cluster

MATRIX = [line.split() for line in (Path(__file__).parent / "matrix.txt").read_text().splitlines()]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(
            pair, id=f"spark{pair[0]}-java{pair[1]}", marks=[] if pair == MATRIX[-1] else [pytest.mark.slow]
        )
        for pair in MATRIX
    ],
)
def release(request, cluster):
    """The local cluster, with the images and the client of each Spark release in turn."""
    return Cluster(cluster.admin.home, *request.param)
