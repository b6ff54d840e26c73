package sparkonk8s.sessions;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.CommandPlugin;
import org.apache.spark.sql.connect.plugin.RelationPlugin;
import org.sparkproject.connect.protobuf.Any;
import org.sparkproject.connect.protobuf.InvalidProtocolBufferException;
import sparkonk8s.Protocol.Sign;
import sparkonk8s.Refusal;
import sparkonk8s.spark.Context;

/**
 * The last of Connect's plug-ins. It names the one that a request needs, which older releases do
 * not.
 */
public final class AbsentPlugin implements RelationPlugin, CommandPlugin {
  public static void register(Context context) {
    for (String kind : List.of("relation", "command")) {
      context.addClass("spark.connect.extensions." + kind + ".classes", AbsentPlugin.class);
    }
  }

  @Override
  public Optional<LogicalPlan> transform(byte[] relation, SparkConnectPlanner planner) {
    throw refusal(relation);
  }

  @Override
  public boolean process(byte[] command, SparkConnectPlanner planner) {
    throw refusal(command);
  }

  private static Refusal refusal(byte[] message) {
    try {
      return new Refusal(Sign.NO_PLUGIN + " type: " + Any.parseFrom(message).getTypeUrl());
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException(e); // Spark has just written it.
    }
  }
}
