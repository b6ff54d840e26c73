#include "operations/jars.h"

#include "storage/transfer.h"

namespace sok::operations {
namespace {

// Until the driver runs, and once it has the jars, the connection is closed without a word.
void send_jars(const HostPort& driver_port, const Strings& jars, const Context& context) {
  storage::outlast_outages({driver_port}, context, [&] {
    storage::Connection connection(driver_port, protocol::greeting::kJars, context);
    connection.number(1);
    for (const std::string& jar : jars) {
      const auto file = storage::LocalEntry::at(jar);
      if (!file) fail(ErrorCode::operation, "{jar} \"{}\": is gone", jar);
      storage::read_chunks(*file, 0, [&](std::string_view chunk) { connection.put_bytes(chunk); });
    }
    connection.number(1);
  });
}

}  // namespace

std::jthread deliver_jars(const HostPort& driver_port, const Strings& jars, server::Progress& progress) {
  return std::jthread([=, &progress](const std::stop_token& stop) {
    try {
      send_jars(driver_port, jars, Context(stop));
    } catch (const Error& error) {
      progress.warning("jars_not_sent", error.message);
    } catch (const Interrupted&) {
      // The server is ready, or the wait has ended.
    }
  });
}

}  // namespace sok::operations
