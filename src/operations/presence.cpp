#include "operations/presence.h"

#include "base/encoding.h"
#include "protocol/protocol.h"
#include "spark/machine.h"
#include "spark/session.h"

namespace sok::operations {
namespace {

constexpr Millis kPresenceInterval = 10s;
// A command that ends at once needs no connection for this.
constexpr Millis kFirstReport = 1s;

// A server of an earlier release takes each report for use, which would hold off its idle stop.
bool wants_more_reports(spark::Session& session, const Context& context) {
  try {
    return !session.setting(protocol::setting::kPresence, context.within(kPresenceInterval)).empty();
  } catch (const Error&) {
    return true;  // the tunnel reports an outage itself
  }
}

}  // namespace

std::jthread report_presence(const spark::Target& target) {
  return std::jthread([target](const std::stop_token& stop) {
    try {
      const Context context(stop);
      context.sleep(kFirstReport, "holding sessions");
      spark::Session session(target);
      while (wants_more_reports(session, context)) context.sleep(kPresenceInterval, "holding sessions");
    } catch (const Interrupted&) {
      // The connection is closing.
    }
  });
}

spark::Target for_this_command(spark::Target target) {
  target.headers.merge(spark::machine_headers());
  target.headers[protocol::header::kCommand] = random_hex(8);
  return target;
}

}  // namespace sok::operations
