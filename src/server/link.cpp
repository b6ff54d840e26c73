#include "server/link.h"

#include "diagnosis/pod_state.h"
#include "plan/layout.h"

namespace sok::server {

Link::Link(kube::Api& api, const Identity& server, const Json& driver, LinkOptions options,
           Progress& progress)
    : progress_(progress) {
  if (options.given_route) {
    target_ = *options.given_route;
    return;
  }
  const std::string access = diagnosis::access_mode(driver);
  if (access == "token") target_.token = spark::read_token(options.token_variable);
  const auto open = [&](std::optional<kube::Tunnel>& tunnel, int port, kube::Listener listener) {
    const Driver& pod = server.driver;
    tunnel.emplace(api, kube::PodPort{pod.namespace_name, pod.pod, pod.uid, port}, std::move(listener),
                   kube::Admission{options.shared, port == plan::kUiPort, pod.app_id},
                   [this](const Error& error) { on_failure(error); });
  };
  if (options.prefer_direct && api.config().in_cluster && access != "tunnel") {
    target_.address = server.service_address();
  } else {
    open(connect_, server.port, std::move(options.connect_listener.value()));
    target_.address = {"127.0.0.1", connect_->port()};
  }
  if (options.ui_listener) open(ui_, plan::kUiPort, std::move(*options.ui_listener));
  if (!options.storage_listener) return;
  const int port = plan::extension_port(server.port);
  open(storage_, port, std::move(*options.storage_listener));
  storage_address_ = connect_ ? storage_tunnel() : HostPort{text_at(driver, "status/podIP"), port};
}

void Link::note_driver(const Json& driver) {
  if (storage_ && !connect_) storage_address_.host = text_at(driver, "status/podIP");
}

std::string Link::ui_url() const { return ui_ ? fmt::format("http://127.0.0.1:{}", ui_->port()) : ""; }

void Link::on_failure(const Error& error) {
  const std::lock_guard lock(mutex_);
  last_failure_ = error.message;
  const auto* refusal = dynamic_cast<const kube::ApiError*>(&error);
  const int status = refusal == nullptr ? 0 : refusal->status;
  // Waiting cures neither a refused login nor a gateway that redirects or cannot upgrade.
  if (status == 401 || status == 426 || status / 100 == 3) refusal_ = error;
  // An API server that has just restarted forbids everything until it has loaded its roles.
  const auto now = Clock::now();
  if (status != 403 || now - last_forbidden_ > 10s) forbidden_since_.reset();
  if (status == 403) {
    last_forbidden_ = now;
    if (!forbidden_since_) forbidden_since_ = now;
    if (now - *forbidden_since_ >= 2s) refusal_ = error;
  }
  // A client retries several times a second during an outage.
  if (reporting_ && now - last_report_ > 30s) {
    last_report_ = now;
    progress_.warning("tunnel_interrupted",
                      "a connection was not forwarded, and the port stays open: " + last_failure_);
  }
}

void Link::check() {
  const std::lock_guard lock(mutex_);
  if (refusal_) throw Error(*refusal_);
}

Message Link::last_failure() {
  const std::lock_guard lock(mutex_);
  return last_failure_;
}

void Link::report_failures() {
  const std::lock_guard lock(mutex_);
  reporting_ = true;
}

}  // namespace sok::server
