package org.sparkproject.connect.grpc;

/** Compile-time stand-in for the gRPC inside Spark, with type arguments erased. */
public abstract class ServerCall {
  public abstract static class Listener {}
}
