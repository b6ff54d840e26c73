package org.sparkproject.connect.grpc;

/** Compile-time stand-in for the gRPC inside Spark, with type arguments erased. */
public abstract class ForwardingServerCallListener extends ServerCall.Listener {
  public void onMessage(Object message) {}

  public void onHalfClose() {}

  public abstract static class SimpleForwardingServerCallListener extends ForwardingServerCallListener {
    protected SimpleForwardingServerCallListener(ServerCall.Listener delegate) {}
  }
}
