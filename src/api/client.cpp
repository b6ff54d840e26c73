#include <set>

#include "api/convert.h"
#include "base/version.h"
#include "kube/names.h"
#include "plan/layout.h"
#include "server/create.h"
#include "server/listing.h"
#include "server/named.h"
#include "server/remove.h"

namespace sok::api {
namespace {

// Passes each stage and finding on once, although the library repeats them.
class Events : public server::Progress {
 public:
  explicit Events(const pub::Call& call) : on_event_(call.on_event) {}

  void stage(const std::string& name) override { send_once({Kind::stage, name}); }
  void finding(const diagnosis::Finding& finding) override {
    send_once({Kind::finding, fmt::format("{} [{}]. {}", finding.summary, finding.code, finding.next_step)});
  }
  void note(const std::string& message) override { send({Kind::note, message}); }
  void warning(const std::string& /*code*/, const std::string& message) override {
    send({Kind::warning, message});
  }

 private:
  using Kind = pub::Event::Kind;

  void send(const pub::Event& event) {
    const std::lock_guard lock(mutex_);
    if (on_event_) on_event_(event);
  }
  void send_once(const pub::Event& event) {
    const std::lock_guard lock(mutex_);
    if (on_event_ && sent_.insert(event.message).second) on_event_(event);
  }

  std::function<void(const pub::Event&)> on_event_;
  std::mutex mutex_;
  std::set<std::string> sent_;
};

// Logs in first, so that a person's typing does not count against the timeout.
Context begin(kube::Api& api, const pub::Call& call, Millis usual_timeout) {
  const Millis timeout = call.timeout.value_or(usual_timeout);
  if (timeout <= 0ms || timeout > 720h) fail_usage("the timeout must be above 0, and at most 30 days");
  const Context context = Context(call.stop).within(timeout);
  return api.log_in(context) ? Context(call.stop).within(timeout) : context;
}

std::string choose_namespace(const kube::Api& api, const std::string& given) {
  std::string name = given.empty() ? api.config().namespace_name : given;
  if (!kube::is_dns_label(name)) fail_usage("the namespace \"{}\" is not a valid name", shorten(name, 100));
  return name;
}

server::ConnectedServer connect(kube::Api& api, const pub::Server& server, server::LinkOptions options,
                                server::Progress& events, const pub::Call& call) {
  const server::Handle handle = to_handle(server);
  const Context context = begin(api, call, 60s);
  const server::Inspection inspection = server::inspect_whole(api, handle, context);
  auto link = std::make_unique<server::Link>(api, handle, inspection.driver(), std::move(options), events);
  server::Readiness readiness =
      server::wait_until_ready(api, handle, inspection, *link, server::Proof::query, events, context);
  return {handle, inspection.driver(), std::move(link), std::move(readiness)};
}

pub::Runtime to_runtime(const server::Runtime& runtime) {
  return {runtime.spark_version, text_at(runtime.python, "python_version")};
}

}  // namespace
}  // namespace sok::api

namespace spark_on_k8s {

using namespace std::chrono_literals;
namespace api = sok::api;
namespace core = sok::server;

std::string version() { return std::string(sok::version()); }

Server read_receipt(const std::filesystem::path& path) {
  return api::guarded([&] { return api::to_server(core::read_receipt(path)); });
}

void write_receipt(const Server& server, const std::filesystem::path& path) {
  api::guarded([&] { sok::publish_new_file(path, core::receipt_text(api::to_handle(server))); });
}

struct Client::State {
  explicit State(const Cluster& cluster)
      : api(sok::kube::load_config({cluster.kubeconfig, cluster.context})) {}

  sok::kube::Api api;
};

struct Tunnel::State {
  void keep(core::ConnectedServer connected) {
    server = api::to_server(connected.handle);
    runtime = api::to_runtime(connected.readiness.runtime);
    link = std::move(connected.link);
  }

  // The link uses these two, so they come before it.
  std::shared_ptr<void> client;
  std::unique_ptr<core::Progress> events;
  std::unique_ptr<core::Link> link{};
  Server server{};
  Runtime runtime{};
};

Tunnel::Tunnel(std::unique_ptr<State> state) : state_(std::move(state)) {}
Tunnel::Tunnel(Tunnel&&) noexcept = default;
Tunnel& Tunnel::operator=(Tunnel&&) noexcept = default;
Tunnel::~Tunnel() = default;

const Server& Tunnel::server() const { return state_->server; }
const Runtime& Tunnel::runtime() const { return state_->runtime; }
std::string Tunnel::url() const { return state_->link->url(); }
std::string Tunnel::ui_url() const { return state_->link->ui_url(); }

Client::Client(const Cluster& cluster)
    : state_(api::guarded([&] { return std::make_shared<State>(cluster); })) {}

Server Client::create(const ServerOptions& options, const Call& call) const {
  return api::guarded([&] {
    sok::plan::ServerConfig config = api::to_options(options).resolve();
    config.namespace_name = api::choose_namespace(state_->api, config.namespace_name);
    api::Events events(call);
    core::warn_of_credentials(config, events);
    return api::to_server(core::create_server(state_->api, config, sok::plan::random_app_id(config.app_name),
                                              api::begin(state_->api, call, 10s)));
  });
}

Runtime Client::wait(const Server& server, const Call& call) const {
  return api::guarded([&] {
    api::Events events(call);
    return api::to_runtime(api::connect(state_->api, server, {}, events, call).readiness.runtime);
  });
}

Tunnel Client::tunnel(const Server& server, const Call& call) const {
  return api::guarded([&] {
    auto state = std::make_unique<Tunnel::State>(Tunnel::State{state_, std::make_unique<api::Events>(call)});
    state->keep(api::connect(state_->api, server,
                             {.prefer_direct = false, .ui_listener = sok::kube::listen_on_loopback(0)},
                             *state->events, call));
    return Tunnel(std::move(state));
  });
}

Status Client::status(const Server& server, const Call& call) const {
  return api::guarded([&] {
    const core::Handle handle = api::to_handle(server);
    const sok::Json seen =
        core::observation_of(core::inspect(state_->api, handle, api::begin(state_->api, call, 10s)), handle,
                             state_->api.config().context_name);
    return Status{sok::text_at(seen, "status"), sok::text_at(seen, "message"), handle.endpoint()};
  });
}

std::vector<ListedServer> Client::list(const std::string& namespace_name, const Call& call) const {
  return api::guarded([&] {
    const std::string space = api::choose_namespace(state_->api, namespace_name);
    std::vector<ListedServer> servers;
    for (const sok::Json& item :
         core::list_servers(state_->api, space, false, api::begin(state_->api, call, 10s))) {
      servers.push_back({api::to_driver(item), sok::text_at(item, "status"), sok::text_at(item, "image"),
                         sok::text_at(item, "created_at")});
    }
    return servers;
  });
}

bool Client::remove(const Server& server, Removal removal, const Call& call) const {
  return api::guarded([&] {
    const core::Handle handle = api::to_handle(server);
    const sok::Context context = api::begin(state_->api, call, removal == Removal::until_gone ? 600s : 10s);
    const sok::Json deletion = core::delete_server(state_->api, handle, context);
    if (removal == Removal::until_gone) core::wait_until_gone(state_->api, handle.run, context);
    return sok::text_at(deletion, "status") != "absent";
  });
}

Tunnel Client::up(const std::string& name, const ServerOptions& options, const Call& call) const {
  return api::guarded([&] {
    core::UpRequest request;
    request.options = api::to_options(options);
    request.prefer_direct = false;
    if (const std::string other = request.options.text("app_name"); !other.empty() && other != name)
      sok::fail_usage("--name \"{}\": differs from the name {}; give one of them", other, name);
    const std::string given_namespace = request.options.text("namespace");
    const core::NameStore store = core::select_store(
        state_->api.config(), api::choose_namespace(state_->api, given_namespace), name, request.options);
    if (given_namespace.empty()) store.check_not_elsewhere();
    auto state = std::make_unique<Tunnel::State>(Tunnel::State{state_, std::make_unique<api::Events>(call)});
    state->keep(
        core::bring_up(state_->api, store, request, *state->events, api::begin(state_->api, call, 10min)));
    return Tunnel(std::move(state));
  });
}

bool Client::down(const std::string& name, const std::string& namespace_name, const Call& call) const {
  return api::guarded([&] {
    const core::NameStore store(state_->api.config(), api::choose_namespace(state_->api, namespace_name),
                                name);
    if (namespace_name.empty()) store.check_not_elsewhere();
    const sok::Json deletion = core::take_down(state_->api, store, {}, api::begin(state_->api, call, 10min));
    return sok::text_at(deletion, "status") != "absent";
  });
}

}  // namespace spark_on_k8s
