#pragma once

#include <memory>
#include <optional>

#include "kube/api.h"
#include "server/name_store.h"
#include "server/progress.h"

// Every operation takes a Call and a typed request, and gives a typed result or throws a Failure.
namespace sok::operations {

// A cluster whose kubeconfig is read on first use, since some operations need none.
class Cluster {
 public:
  explicit Cluster(kube::Selection selection, kube::Api::Trace trace = {})
      : selection_(std::move(selection)), trace_(std::move(trace)) {}
  explicit Cluster(std::unique_ptr<kube::Api> api) : api_(std::move(api)) {}

  [[nodiscard]] const kube::Selection& selection() const { return selection_; }
  // After the first call, any thread may use it.
  kube::Api& api();
  // It reads no credentials.
  [[nodiscard]] std::string context_name() const {
    return api_ ? api_->config().context_name : kube::chosen_context(selection_);
  }
  // That of the user's defaults; empty if they name none.
  [[nodiscard]] std::string users_namespace() const;
  // That, or else the context's.
  const std::string& usual_namespace();
  // The same; empty until something has asked for it.
  [[nodiscard]] const std::string& known_namespace() const { return usual_namespace_; }

 private:
  kube::Selection selection_;
  kube::Api::Trace trace_;
  std::unique_ptr<kube::Api> api_;
  std::string usual_namespace_;
};

// A server that `up` began to create.
struct Started {
  server::NameStore store;
  std::string app_id;
  std::optional<server::NameRecord> earlier;  // nothing for a new name
  bool throwaway;
};

// What an operation is about. It is filled in as that becomes known, so that a failure does not lose it.
struct Subject {
  std::string namespace_name{};
  std::string name{};
  std::optional<server::Identity> server{};
  bool attached = false;
  bool stopped = false;
  std::optional<Started> started{};
};

// One use of an operation by a front end.
struct Call {
  Cluster& cluster;
  server::Progress& progress;
  std::stop_token stop{};
  std::optional<Millis> timeout{};  // in place of the operation's own
  // Without a timeout, a login plugin gets at least this long.
  Millis login_time{};
  Subject subject{};

  kube::Api& api() { return cluster.api(); }
  // `given`, else the usual one.
  std::string choose_namespace(const std::string& given);
  // The files of one of the user's names. With no namespace, it is looked for in all, and a new one goes in
  // the usual one.
  server::NameStore choose_name(const std::string& name, const std::string& given_namespace);
  // Logs in, then starts the clock.
  Context begin(Millis usual_timeout);
  [[nodiscard]] Context timed(Millis usual_timeout) const;
};

// Seconds, or a time such as 5m.
Millis parse_timeout(const std::string& text);

}  // namespace sok::operations
