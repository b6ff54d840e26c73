"""Runs beside the driver, on the Spark UI's port, so that the tunnel is measured and not Spark.

It echoes small messages, and answers b"G" with a gigabyte.
"""

import socket

with socket.create_server(("127.0.0.1", 4040)) as server:
    while True:
        with server.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while message := connection.recv(4096):
                for part in [bytes(1_000_000)] * 1000 if message == b"G" else [message]:
                    connection.sendall(part)
