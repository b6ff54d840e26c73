#include "server/named.h"

#include "diagnosis/messages.h"
#include "diagnosis/pod_state.h"
#include "plan/layout.h"
#include "plan/manifests.h"
#include "server/create.h"
#include "server/remove.h"

namespace sok::server {
namespace {

// The driver and then its executors each have 30 s to end.
constexpr std::chrono::seconds kRemovalPatience = 75s;

// A name's server as the cluster has it now.
struct Current {
  NameRecord record;
  std::optional<Handle> handle;  // nothing if its creation broke off
  Json driver;
  bool whole = false;

  [[nodiscard]] bool alive() const {
    return !driver.is_null() && !kube::is_deleting(driver) && !diagnosis::has_stopped(driver);
  }
};

Current look_up(kube::Api& api, const NameStore& store, const NameRecord& record, const Context& context) {
  Current current{record, store.handle(record), nullptr};
  if (current.handle) {
    const Inspection inspection = inspect(api, *current.handle, context);
    current.driver = inspection.driver();
    current.whole = inspection.missing().empty();
  } else {
    // No one else could know this random ID before we used it.
    current.driver =
        api.get(kube::pods(store.namespace_name()), plan::driver_pod_name(record.app_id), context);
  }
  return current;
}

Json request_removal(kube::Api& api, const Current& current, const Context& context) {
  return current.handle ? delete_server(api, *current.handle, context)
                        : delete_driver(api, current.driver, context);
}

void await_removal(kube::Api& api, const NameStore& store, const Current& current, Json deletion,
                   const Context& context) {
  const Run run = current.handle
                      ? current.handle->run
                      : Run{store.namespace_name(), current.record.app_id,
                            plan::driver_pod_name(current.record.app_id), kube::uid_of(current.driver)};
  try {
    wait_until_gone(api, run, context);
  } catch (Failure& failure) {
    if (deletion["status"] == "absent") deletion["message"] = "the driver is gone; what it owned may remain";
    failure.details["deletion"] = deletion;
    throw;
  }
}

class Startup {
 public:
  Startup(kube::Api& api, const NameStore& store, const UpRequest& request, Progress& progress,
          const Context& context)
      : api_(api), store_(store), request_(request), progress_(progress), context_(context) {}

  // Leaves a record and a receipt for a server that has not stopped.
  std::pair<NameRecord, Handle> ensure_server() {
    const Descriptor lock = store_.lock(context_);
    const std::optional<NameRecord> record = store_.record();
    const std::optional<Current> current = record ? std::optional(find(*record)) : std::nullopt;
    if (!request_.attach_app_id.empty()) return attach(current);
    if (!current) return create(prepare(request_.options), std::nullopt);

    if (current->alive() && !request_.replace) return reuse(*current);
    if (current->alive()) check_may_delete(store_, *record, request_.force);
    NameRecord next = prepare_successor(*record);
    if (current->alive()) {
      check_admissible(next);
      progress_.note(fmt::format("Replacing {}; its sessions end.", store_.name()));
    } else if (current->handle || !current->driver.is_null()) {
      const std::string reason = current->driver.is_null() ? "deleted" : diagnosis::end_of(current->driver);
      progress_.note(fmt::format(
          "{} {}. Starting a new server (`connect down {}` forgets its stored options).", store_.name(),
          reason == "deleted" ? "was deleted" : "stopped: " + reason, store_.name()));
    } else {
      next.app_id = record->app_id;  // the broken-off request may still arrive, and must not be lost track of
    }
    if (!record->attached || request_.force) make_room(*current);
    return create(next, record);
  }

 private:
  // If the cluster cannot be asked, the failure still tells which server the name stands for.
  [[nodiscard]] Current find(const NameRecord& record) const {
    try {
      return look_up(api_, store_, record, context_);
    } catch (const Failure&) {
      if (const auto handle = store_.handle(record); handle && request_.on_identified)
        request_.on_identified(*handle);
      throw;
    }
  }

  // The wait only frees the old server's quota and nodes. A pod on a lost node stays until that node is back.
  void make_room(const Current& old) {
    if (!old.driver.is_null()) progress_.stage("removing the old one");
    const Json deletion = request_removal(api_, old, context_);
    try {
      await_removal(api_, store_, old, deletion,
                    context_.within(diagnosis::is_on_lost_node(old.driver) ? 3s : kRemovalPatience));
    } catch (const Error& error) {
      if (error.code != ErrorCode::timeout || context_.expired()) throw;
      progress_.note(
          fmt::format("Going on, since the old server is marked for deletion ({}).", error.what()));
    }
  }

  // Every check that needs no cluster, before the old server is touched.
  [[nodiscard]] NameRecord prepare(plan::ServerOptions options) const {
    options.set("namespace", store_.namespace_name());
    options.set("app_name", store_.name());
    if (options.text("image").empty()) {
      if (!request_.client_python) fail_usage("a new server needs an image");
      options.set("image", matching_image(request_.client_python()));
      progress_.note(
          fmt::format("No image was given, so using {}, which matches your PySpark.", options.text("image")));
    }
    const plan::ServerConfig config = options.resolve();
    NameRecord record{plan::random_app_id(store_.name()), options};
    plan::build_manifests(config, record.app_id);
    if (config.access == "token") spark::read_token(request_.token_variable);
    warn_of_credentials(config, progress_);
    return record;
  }

  [[nodiscard]] NameRecord prepare_successor(const NameRecord& record) const {
    if (record.attached && request_.options.text("image").empty()) {
      fail(ErrorCode::operation,
           "{0} was attached to {1}, so there are no options for a new server; give --image and the rest, "
           "use --attach again, or run `connect down {0} --detach`",
           store_.name(), record.app_id);
    }
    try {
      return prepare(request_.options.succeeding(record.options));
    } catch (const Error& error) {
      if (error.code != ErrorCode::usage) throw;
      fail_usage("{}\n(The stored options of {} count too; `connect down {}` forgets them.)", error.what(),
                 store_.name(), store_.name());
    }
  }

  // A working server must not be given up for one that the cluster would refuse.
  void check_admissible(const NameRecord& next) const {
    const Json driver = plan::build_manifests(next.options.resolve(), next.app_id).driver;
    try {
      api_.create(driver, context_, true);
    } catch (kube::ApiError& error) {
      const auto finding = diagnosis::explain_refusal(error.what(), {"driver", kube::name_of(driver)});
      if (finding && finding->code == "quota_exceeded") return;  // the old server still holds its share
      if (finding) error.details["findings"] = diagnosis::to_json({*finding});
      progress_.note(fmt::format("{} was left as it is.", store_.name()));
      throw;
    }
  }

  std::pair<NameRecord, Handle> create(const NameRecord& record, const std::optional<NameRecord>& previous) {
    store_.save(record);
    if (request_.on_creating) request_.on_creating(record.app_id);
    const bool resumed = previous && previous->app_id == record.app_id;
    try {
      return finish(record, resumed ? Attempt::resume : Attempt::first);
    } catch (const Failure& failure) {
      // Options that the cluster refused outright must not stick to the name.
      if (failure.details.contains("phase") && member(failure.details, "partial_run").is_null()) {
        previous ? store_.save(*previous) : store_.forget();
      }
      throw;
    }
  }

  std::pair<NameRecord, Handle> finish(const NameRecord& record, Attempt attempt) {
    progress_.stage("creating");
    const Handle handle = create_server(api_, record.options.resolve(), record.app_id, context_, attempt);
    if (request_.on_identified) request_.on_identified(handle);
    store_.save(handle);
    return {record, handle};
  }

  std::pair<NameRecord, Handle> reuse(const Current& current) {
    check_same_options(store_, current.record, request_.options);
    if (!current.handle) return finish(current.record, Attempt::resume);
    if (!current.whole)
      fail(ErrorCode::not_found, "a Service of {} was deleted; add --replace to start a new server",
           store_.name());
    progress_.note(fmt::format("Attaching to {} ({}).", store_.name(), current.record.app_id));
    return {current.record, *current.handle};
  }

  std::pair<NameRecord, Handle> attach(const std::optional<Current>& current) {
    if (current && current->record.app_id == request_.attach_app_id && current->handle)
      return {current->record, *current->handle};
    if (current && !current->record.attached && !current->driver.is_null()) {
      fail(ErrorCode::operation,
           "{} already names your server {}; choose another name, or run `connect down {}` first",
           store_.name(), current->record.app_id, store_.name());
    }
    const Handle handle = recover_handle(api_, store_.namespace_name(), request_.attach_app_id, context_);
    const NameRecord record{.app_id = handle.run.app_id, .attached = true};
    store_.save(record);
    store_.save(handle);
    return {record, handle};
  }

  kube::Api& api_;
  const NameStore& store_;
  const UpRequest& request_;
  Progress& progress_;
  const Context& context_;
};

LinkOptions link_options(const NameStore& store, const UpRequest& request) {
  LinkOptions options{request.token_variable, request.prefer_direct && !request.local_port};
  const auto listen = [&](const char* purpose) {
    return request.throwaway ? kube::listen_on_loopback(0) : store.listen(purpose);
  };
  options.connect_listener =
      request.local_port ? kube::listen_on_loopback(*request.local_port) : listen("connect");
  if (!options.connect_listener)
    fail(ErrorCode::operation, "--local-port \"{}\": that port is in use", *request.local_port);
  options.ui_listener = listen("ui");
  return options;
}

}  // namespace

NameStore select_store(const kube::Config& cluster, const std::string& namespace_name,
                       const std::optional<std::string>& name, plan::ServerOptions& options) {
  const std::string app_name = options.text("app_name");
  options.erase("app_name");
  options.erase("namespace");
  return {cluster, namespace_name,
          name.value_or(app_name.empty() ? plan::ServerConfig().app_name : app_name)};
}

ConnectedServer bring_up(kube::Api& api, const NameStore& store, const UpRequest& request, Progress& progress,
                         const Context& context) {
  if (!request.attach_app_id.empty() && (request.replace || !request.options.to_json().empty()))
    fail_usage("--attach takes a server as it is, without server options or --replace");
  LinkOptions options = link_options(store, request);  // a busy port must fail before anything is made
  auto [record, handle] = Startup(api, store, request, progress, context).ensure_server();
  if (request.on_identified) request.on_identified(handle);

  const Inspection inspection = inspect_whole(api, handle, context);
  auto link = std::make_unique<Link>(api, handle, inspection.driver(), std::move(options), progress);
  const Proof proof = record.proven || record.attached ? Proof::identity : Proof::query;
  Readiness readiness = wait_until_ready(api, handle, inspection, *link, proof, progress, context);
  if (proof == Proof::query) {
    record.proven = true;
    record.python = readiness.runtime.python;
    const Descriptor lock = store.lock(context);
    if (const auto stored = store.record(); stored && stored->app_id == record.app_id) store.save(record);
  }
  readiness.runtime.python = record.python;
  readiness.observation["python_version"] = member(record.python, "python_version");
  return {handle, inspection.driver(), std::move(link), readiness};
}

void check_same_options(const NameStore& store, const NameRecord& record,
                        const plan::ServerOptions& options) {
  const Strings changes = options.changes_to(record.options);
  if (!changes.empty() && record.attached) {
    fail(ErrorCode::operation,
         "{} was attached, so its options are unknown; give none, or add --replace --force to start anew",
         store.name());
  }
  if (!changes.empty()) {
    fail(ErrorCode::operation,
         "{} is running with other options:\n  {}\nLeave these out to attach, or add --replace, which ends "
         "its sessions",
         store.name(), join(changes, "\n  "));
  }
}

void check_may_delete(const NameStore& store, const NameRecord& record, bool force) {
  if (!record.attached || force) return;
  fail(ErrorCode::ownership,
       "{} was attached with --attach and may be someone else's; add --force to delete it, or run `connect "
       "down {} --detach` to forget the name",
       store.name(), store.name());
}

Json take_down(kube::Api& api, const NameStore& store, const DownRequest& request, const Context& context) {
  const Descriptor lock = store.lock(context);
  const std::optional<NameRecord> record = store.record();
  if (!record || (!request.only_app_id.empty() && record->app_id != request.only_app_id)) {
    return {{"status", "absent"},
            {"requested", Json::array()},
            {"message", fmt::format("you have no server named {} in namespace {} of context {}", store.name(),
                                    store.namespace_name(), api.config().context_name)}};
  }
  const Current current = look_up(api, store, *record, context);
  if (!current.driver.is_null()) check_may_delete(store, *record, request.force);
  Json deletion = request_removal(api, current, context);
  await_removal(api, store, current, deletion, context);
  if (!request.keep_name) store.forget();
  if (deletion["status"] != "absent") deletion["message"] = "the server is gone";
  return deletion;
}

}  // namespace sok::server
