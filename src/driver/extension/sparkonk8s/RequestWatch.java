package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.callStatic;
import static sparkonk8s.Reflect.constant;
import static sparkonk8s.Reflect.get;

import java.net.InetSocketAddress;
import org.sparkproject.connect.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.sparkproject.connect.grpc.Metadata;
import org.sparkproject.connect.grpc.ServerCall;
import org.sparkproject.connect.grpc.ServerCallHandler;
import org.sparkproject.connect.grpc.ServerInterceptor;

/** Sees each Connect request before Spark does. A message arrives only once its call is authenticated. */
public final class RequestWatch implements ServerInterceptor {
  private static final String GRPC = "org.sparkproject.connect.grpc.";
  /**
   * The SDK names its process with the first, and its tunnel reports that process's death with the second.
   */
  private final Object holderHeader = header("spark-on-k8s-holder");
  private final Object goneHeader = header("spark-on-k8s-holder-gone");
  private final Object remoteAddress = constant(GRPC + "Grpc", "TRANSPORT_ATTR_REMOTE_ADDR");

  @Override
  public ServerCall.Listener interceptCall(ServerCall rpc, Metadata headers, ServerCallHandler next) {
    return new SimpleForwardingServerCallListener(next.startCall(rpc, headers)) {
      private boolean answered;
      private Object sessionKey;

      @Override
      public void onMessage(Object request) {
        sessionKey = note(rpc, headers, request);
        try {
          RequestGuard.check(request);
        } catch (Destinations.Refusal refusal) {
          answered = true;
          close(rpc, refusal);
          return;
        }
        Object storageKey = StorageKey.answer(request);
        if (storageKey != null) {
          answered = true;
          reply(rpc, storageKey);
          return;
        }
        Overwrites.prepareFor(request);
        super.onMessage(request);
      }

      @Override
      public void onHalfClose() {
        if (!answered) {
          PythonChoice.passToTasks(sessionKey == null ? null : Spark.session(sessionKey));
          super.onHalfClose();
        }
      }
    };
  }

  /** Gives the key of its session. */
  private Object note(ServerCall rpc, Metadata headers, Object request) {
    try {
      if (call(headers, "get", goneHeader) instanceof String gone) {
        Clients.noteDeath(gone);
      }
      Object from = call(get(rpc, "getAttributes"), "get", remoteAddress);
      Object key = Spark.sessionKey(request);
      Clients.noteRequest(key, (String) call(headers, "get", holderHeader),
          (String) get(request, "getClientType"), (InetSocketAddress) from,
          (int) get(request, "getSerializedSize"));
      return key;
    } catch (Reflect.Mismatch e) {
      return null; // Not every service's requests belong to a session.
    }
  }

  private static void reply(ServerCall rpc, Object response) {
    call(rpc, "sendHeaders", new Metadata());
    call(rpc, "sendMessage", response);
    call(rpc, "close", constant(GRPC + "Status", "OK"), new Metadata());
  }

  /** In the form of Spark's own errors, so that clients raise it as one. */
  private static void close(ServerCall rpc, Throwable refusal) {
    Object status = call(Reflect.singleton("org.apache.spark.sql.connect.utils.ErrorUtils"),
        "buildStatusFromThrowable", refusal, Reflect.singleton("scala.None"));
    Object error = callStatic(GRPC + "protobuf.StatusProto", "toStatusRuntimeException", status);
    call(rpc, "close", get(error, "getStatus"), get(error, "getTrailers"));
  }

  private static Object header(String name) {
    return callStatic(
        GRPC + "Metadata$Key", "of", name, constant(GRPC + "Metadata", "ASCII_STRING_MARSHALLER"));
  }
}
