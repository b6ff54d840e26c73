package sparkonk8s.spark;

import org.apache.spark.connect.proto.UserContext;
import org.sparkproject.connect.protobuf.Descriptors.FieldDescriptor;
import org.sparkproject.connect.protobuf.Message;

/** The fields that Connect's requests have in common, those of later releases too. */
public final class Requests {
  private Requests() {}

  /** Null for a request that belongs to no session. */
  public static Connect.Key keyOf(Message request) {
    return field(request, "user_context") instanceof UserContext user
            && field(request, "session_id") instanceof String id
        ? new Connect.Key(user.getUserId(), id)
        : null;
  }

  /** What the client says of itself. */
  public static String agentOf(Message request) {
    return field(request, "client_type") instanceof String agent ? agent : "";
  }

  private static Object field(Message request, String name) {
    FieldDescriptor field = request.getDescriptorForType().findFieldByName(name);
    return field == null ? null : request.getField(field);
  }
}
