#include "operations/names.h"

#include "diagnosis/evidence.h"
#include "operations/named_server.h"

namespace sok::operations {
namespace {

void take_wanted(const server::NameRecord& record, diagnosis::ExecutorCounts& counts) {
  if (record.attached || !record.unreadable_options.empty()) return;
  const plan::ServerConfig config = record.options.with_defaults();
  counts.wanted = config.least_executors();
  counts.most = config.dynamic_allocation() ? std::optional(config.most_executors()) : std::nullopt;
}

void describe_name(Call& call, const server::NameStore& store, ListedName& listed, const Context& context) {
  listed.disk = store.disk();
  const auto record = store.record();
  if (!record) return;
  if (const std::string claim = record->options.text("disk_claim"); !claim.empty())
    listed.disk = server::DiskRecord{claim, ""};
  take_wanted(*record, listed.executors.emplace(Json()));
  listed.state = "stopped";
  if (record->stopped) return;
  listed.app_id = record->app_id;
  const NamedServer named(call, store, *record, context);
  if (const auto ending = diagnosis::ending_of(named.pod)) {
    listed.reason = ending->kind == diagnosis::Ending::deleted ? "deleted" : ending->reason;
    return;
  }
  listed.state = name_of(diagnosis::server_status(named.pod));
  diagnosis::Evidence evidence{named.pod};
  diagnosis::read_executors(call.api(), evidence, context);
  take_wanted(*record, listed.executors.emplace(named.pod, evidence.executors));
  if (!evidence.unreadable.empty()) listed.executors.reset();
}

}  // namespace

std::vector<ListedName> list_names(Call& call, const std::string& namespace_name) {
  const Context context = call.begin(30s);
  std::vector<ListedName> names;
  for (const server::NameStore& store : server::stored_names(call.api().config(), namespace_name)) {
    ListedName& listed = names.emplace_back(ListedName{store.name(), store.namespace_name(), "down"});
    try {
      describe_name(call, store, listed, context);
    } catch (const Error& error) {  // one name's trouble must not hide the others
      listed.state = "unknown";
      listed.reason = error.what();
      listed.executors.reset();
    }
  }
  call.subject = {.namespace_name = namespace_name};
  return names;
}

void correct_wanted(Call& call, const server::Driver& driver, diagnosis::ExecutorCounts& counts) {
  const auto store = server::name_of_server(call.api().config(), driver.namespace_name, driver.app_id);
  if (const auto record = store ? store->record() : std::nullopt) take_wanted(*record, counts);
}

}  // namespace sok::operations
