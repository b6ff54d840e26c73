#include "operations/create.h"

#include "plan/layout.h"
#include "plan/manifests.h"
#include "plan/properties.h"
#include "plan/user_defaults.h"

namespace sok::operations {
namespace {

void check_receipt_path(const Path& receipt) {
  if (receipt == "-")
    fail_usage("{receipt-file} \"-\": must be a file; {output json} prints the same identity");
  try {
    check_publishable(receipt);
  } catch (const Error& error) {
    fail_usage("{receipt-file}: {}; nothing was created", error.message);
  }
}

// The server exists by now, so a failure must leave its identity in the user's hands.
void save_receipt(const Path& path, const server::Identity& identity) {
  try {
    publish_new_file(path, server::receipt_text(identity));
  } catch (Error& error) {
    error.attach(ReceiptFailure{error.what()});
    error.reword(phrase("{}. The server was created; save this as its receipt:\n{}or delete it: {}",
                        error.message, server::receipt_text(identity),
                        Action{Action::delete_by_id, identity.driver.app_id}));
    throw;
  }
}

Context begin_creation(Call& call) {
  try {
    return call.begin(10s);
  } catch (Failure& failure) {
    failure.attach(server::BrokenCreation{});
    throw;
  }
}

}  // namespace

plan::ServerOptions Description::read(server::Progress& progress) const {
  plan::ServerOptions merged;
  if (!file.empty()) merged = plan::ServerOptions::from_file(file);
  merged.overlay(options);
  if (properties.empty()) return merged;
  const plan::Properties read = plan::read_properties(properties);
  if (!read.left_out.empty())
    progress.note(phrase("These keys of {} cannot apply here, and are left out: {}", properties.string(),
                         join(read.left_out, ", ")));
  return merged.over(read.options);
}

plan::ServerOptions with_user_defaults(Call& call, const plan::ServerOptions& options, bool named) {
  plan::UserDefaults defaults = plan::read_user_defaults([&] { return call.cluster.context_name(); });
  for (const char* key : {"disk", "disk_class", "jars", "pip", "requirements"}) {
    if (!named) defaults.options.erase(key);
  }
  plan::ServerOptions merged = options.over(defaults.options);
  if (merged.to_json() != options.to_json())
    call.progress.note(phrase("Using your defaults from {}.", defaults.file.string()));
  return merged;
}

plan::ServerOptions validate(const Description& description) {
  server::Progress silence;
  plan::ServerOptions options = description.read(silence);
  plan::build_manifests(options.resolve(), "check");
  return options;
}

plan::ServerConfig preview(Call& call, const Description& description) {
  plan::ServerOptions options =
      validate({.options = with_user_defaults(call, description.read(call.progress), true)});
  if (options.text("namespace").empty())
    options.set("namespace", kube::default_namespace(call.cluster.selection()));
  plan::ServerConfig config = options.resolve();
  call.subject.namespace_name = config.namespace_name;
  server::warn_of_options(config, call.progress);
  return config;
}

Created create(Call& call, const CreateRequest& request) {
  plan::ServerConfig config =
      validate({.options = with_user_defaults(call, request.server.read(call.progress), false)}).resolve();
  if (config.disk)
    fail_usage("{disk} needs a name to keep the disk under; use {}, or give {disk-claim}",
               Action{Action::up});
  if (!config.jars.empty())
    fail_usage("{jar} needs a client to send the file; use {}, or give {package}", Action{Action::up});
  if (!config.pip.empty() || !config.requirements.empty())
    fail_usage("{pip} and {requirements} need a client to send the packages; use {}", Action{Action::up});
  config.namespace_name = call.choose_namespace(config.namespace_name);
  if (!request.receipt.empty()) check_receipt_path(request.receipt);
  server::warn_of_options(config, call.progress);

  const Context context = begin_creation(call);
  const server::Identity identity =
      server::create_server(call.api(), config, plan::random_app_id(config.app_name), context);
  call.subject.server = identity;
  if (!request.receipt.empty()) save_receipt(request.receipt, identity);
  return {identity, config.access != "tunnel", config.access};
}

}  // namespace sok::operations
