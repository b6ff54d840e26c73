package org.sparkproject.connect.grpc;

/** Compile-time stand-in for the gRPC inside Spark, with type arguments erased. */
public interface ServerCallHandler {
  ServerCall.Listener startCall(ServerCall call, Metadata headers);
}
