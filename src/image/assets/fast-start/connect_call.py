"""One Spark Connect query, framed by hand, since Spark's images have no gRPC package for Python."""

import socket
import uuid

DATA, HEADERS, SETTINGS = 0, 1, 4  # HTTP/2 frame types
END_STREAM, END_HEADERS = 1, 4
END_OF_ARROW_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def field(number: int, value: bytes) -> bytes:
    """Encode a protobuf field of fewer than 16,384 bytes."""
    return bytes([number << 3 | 2, len(value) & 127 | 128, len(value) >> 7]) + value


def frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload


def run_query(port: int, token: str, sql: str, timeout: float) -> None:
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": "/spark.connect.SparkConnectService/ExecutePlan",
        ":authority": "localhost",
        "content-type": "application/grpc",
        "te": "trailers",
        "authorization": f"Bearer {token}",
    }
    block = "".join(f"\0{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in headers.items())
    session = field(1, str(uuid.uuid4()).encode()) + field(2, field(1, b"training"))
    request = session + field(3, field(1, field(10, field(1, sql.encode()))))  # plan.root.sql.query
    with socket.create_connection(("127.0.0.1", port), timeout) as connection:
        connection.sendall(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + frame(SETTINGS, 0, 0, b"")
            + frame(HEADERS, END_HEADERS, 1, block.encode())
            + frame(DATA, END_STREAM, 1, b"\0" + len(request).to_bytes(4, "big") + request)
        )
        reader, response = connection.makefile("rb"), b""
        while head := reader.read(9):
            payload = reader.read(int.from_bytes(head[:3], "big"))
            if head[3] == DATA:
                response += payload
            elif head[3] == HEADERS and head[4] & END_STREAM:
                break
    if END_OF_ARROW_STREAM not in response:
        raise RuntimeError(f"Spark gave no result for: {sql}")
