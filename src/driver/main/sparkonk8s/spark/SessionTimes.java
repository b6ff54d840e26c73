package sparkonk8s.spark;

import org.apache.spark.sql.connect.service.SessionHolderInfo;
import scala.Option;

/** When Connect's sessions were used, and when they end. Times are those of the wall clock. */
public final class SessionTimes {
  public static final String TIMEOUT = "spark.connect.session.manager.defaultSessionTimeout";

  private SessionTimes() {}

  public static long lastCall(Connect.Session session) {
    return session.holder().getSessionHolderInfo().lastAccessTimeMs();
  }

  /** To any session, closed ones too. */
  public static long lastCall() {
    long latest = 0;
    for (SessionHolderInfo open : Scala.list(Connect.manager().listActiveSessions())) {
      latest = Math.max(latest, open.lastAccessTimeMs());
    }
    for (SessionHolderInfo closed : Scala.list(Connect.manager().listClosedSessions())) {
      latest = Math.max(latest, closed.lastAccessTimeMs());
    }
    return latest;
  }

  /** In place of the usual time after its last call. */
  public static void expireAfter(Connect.Session session, long millis) {
    Option<Object> wanted = Option.apply(millis);
    if (!wanted.equals(session.holder().getSessionHolderInfo().customInactiveTimeoutMs())) {
      session.holder().setCustomInactiveTimeoutMs(wanted);
    }
  }

  public static void close(Connect.Session session) {
    Connect.manager().closeSession(session.holder().key(), false);
  }
}
