#include "cli/server_argument.h"

#include "plan/layout.h"
#include "server/inspect.h"
#include "server/link.h"

namespace sok::cli {
namespace {

ChosenServer by_name(const server::NameStore& store) {
  const auto record = store.record();
  if (!record) store.refuse_unknown();
  const auto handle = store.handle(*record);
  if (!handle) {
    fail(ErrorCode::operation,
         "the creation of {0} is not finished; `connect up {0}` finishes it, and `connect down {0}` removes "
         "it",
         store.name());
  }
  return {*handle, store, record};
}

ChosenServer find_server(Invocation& call, Purpose purpose) {
  const std::string word = call.args.text("SERVER");
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(word, ignored);
  if (plan::is_server_name(word)) {
    const server::NameStore store(call.api().config(), call.choose_namespace(), word);
    if (!is_file && plan::is_app_id(word) && !store.record()) {
      if (purpose == Purpose::deletion) refuse_to_delete_by_id(call, word);
      return {server::recover_handle(call.api(), store.namespace_name(), word, call.cluster_context(10s))};
    }
    if (!is_file) return by_name(store);
    if (store.record())
      fail_usage(
          "{0} is both a file here and one of your servers; write ./{0} for the file, or run this in another "
          "folder",
          word);
  }
  const server::Handle handle = server::read_receipt(word);
  if (call.args.text("--namespace", handle.run.namespace_name) != handle.run.namespace_name) {
    fail_usage("--namespace \"{}\": the receipt's server is in {}", call.args.text("--namespace"),
               handle.run.namespace_name);
  }
  return {handle};
}

}  // namespace

Options server_argument(Purpose purpose) {
  return {
      {"SERVER", "",
       purpose == Purpose::deletion ? "A receipt file, or a name given to `connect up`"
                                    : "A receipt file, a name given to `connect up`, or an application ID",
       Need::required},
      namespace_option()};
}

Option python_option() {
  return {"--python", "PROGRAM",
          "The client's Python, to compare with the server (default: the first on PATH)"};
}

Option token_option() {
  return {"--token-env", "NAME",
          fmt::format("The variable with the token of an --access token server (default: {})",
                      server::kDefaultTokenVariable)};
}

void refuse_to_delete_by_id(const Invocation& call, const std::string& app_id) {
  fail(ErrorCode::not_found, "{} is an application ID, not one of your names; to delete that server: {}",
       app_id, call.command_line("app delete --app-id " + app_id));
}

ChosenServer choose_server(Invocation& call, Purpose purpose) {
  call.document["server"] = nullptr;
  ChosenServer chosen = find_server(call, purpose);
  call.document["namespace"] = chosen.handle.run.namespace_name;
  call.document["server"] = chosen.handle.to_json();
  return chosen;
}

}  // namespace sok::cli
