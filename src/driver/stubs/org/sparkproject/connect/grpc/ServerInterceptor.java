package org.sparkproject.connect.grpc;

/** Compile-time stand-in for the gRPC inside Spark, with type arguments erased. */
public interface ServerInterceptor {
  ServerCall.Listener interceptCall(ServerCall call, Metadata headers, ServerCallHandler next);
}
