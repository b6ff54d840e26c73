"""A Connect server on loopback that runs nothing. It needs no pytest, so any release's client can use it."""

import contextlib
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import pyarrow
from google.rpc import code_pb2, error_details_pb2, status_pb2
from grpc_status import rpc_status
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import base_pb2_grpc

from spark_on_k8s import ConnectProfile
from spark_on_k8s._protocol import Setting

_ID = {"struct": {"fields": [{"name": "id", "data_type": {"long": {}}}]}}


def _one_row():
    table, sink = pyarrow.table({"id": [0]}), pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return {"row_count": 1, "data": sink.getvalue().to_pybytes()}


def _fail(context, message):
    status = status_pb2.Status(code=code_pb2.INTERNAL, message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(metadata={"classes": '["java.lang.Error"]'}))
    context.abort_with_status(rpc_status.to_status(status))


class ScriptedConnect(base_pb2_grpc.SparkConnectServiceServicer):
    """It keeps each plan. While `failure` is set, plans fail with it, and without `version` so does that."""

    def __init__(self):
        self.settings = {"spark.sql.sources.default": "parquet"}
        self.plans, self.metadata = [], {}
        self.failure, self.version, self.versions_asked = "", "4.0.9", 0

    def Config(self, request, context):
        self.metadata = dict(context.invocation_metadata())
        operation = request.operation
        self.settings |= {pair.key: pair.value for pair in operation.set.pairs}
        wanted = dict.fromkeys([*operation.get.keys, *operation.get_option.keys], "0")
        wanted |= {
            each.key: each.value if each.HasField("value") else None
            for each in operation.get_with_default.pairs
        }
        pairs = [{"key": key, "value": self.settings.get(key, usual)} for key, usual in wanted.items()]
        own_id = "" if Setting.STORAGE_SECRET in wanted else "server's"  # as the extension answers
        return proto.ConfigResponse(session_id=request.session_id, server_side_session_id=own_id, pairs=pairs)

    def AnalyzePlan(self, request, context):
        if not request.HasField("spark_version"):
            answer = (
                {"schema": {"schema": _ID}} if request.HasField("schema") else {"ddl_parse": {"parsed": _ID}}
            )
            return proto.AnalyzePlanResponse(session_id=request.session_id, **answer)
        self.versions_asked += 1
        if not self.version:
            _fail(context, "no version today")
        return proto.AnalyzePlanResponse(
            session_id=request.session_id, spark_version={"version": self.version}
        )

    def ExecutePlan(self, request, context):
        self.plans.append(request.plan)
        if self.failure:
            _fail(context, self.failure)
        parts = [{"execution_progress": {"stages": [{"num_tasks": 7}]}}]
        if request.plan.HasField("root"):
            parts.append({"arrow_batch": _one_row()})
        for part in [*parts, {"result_complete": {}}]:
            yield proto.ExecutePlanResponse(
                session_id=request.session_id, response_id=str(uuid.uuid4()), **part
            )

    def ReleaseExecute(self, request, context):
        return proto.ReleaseExecuteResponse(session_id=request.session_id)

    def ReleaseSession(self, request, context):
        return proto.ReleaseSessionResponse(session_id=request.session_id)

    def CloneSession(self, request, context):
        return proto.CloneSessionResponse(session_id=request.session_id, new_session_id=str(uuid.uuid4()))


@contextlib.contextmanager
def scripted_connect():
    """Yields the server, whose `profile` leads to it."""
    script, server = ScriptedConnect(), grpc.server(ThreadPoolExecutor(4))
    base_pb2_grpc.add_SparkConnectServiceServicer_to_server(script, server)
    script.profile = ConnectProfile(f"sc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", tls=False)
    server.start()
    try:
        yield script
    finally:
        server.stop(None).wait()
