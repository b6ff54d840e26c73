#include "operations/call.h"

#include "base/times.h"
#include "kube/names.h"
#include "plan/user_defaults.h"

namespace sok::operations {
namespace {

constexpr Millis kLongestTimeout = 720h;

[[noreturn]] void refuse_timeout(const std::string& shown) {
  fail_usage("{timeout} \"{}\": must be seconds above 0, or a time such as 5m, up to 30d", shown);
}

}  // namespace

kube::Api& Cluster::api() {
  if (!api_) api_ = std::make_unique<kube::Api>(kube::load_config(selection_), trace_);
  return *api_;
}

std::string Cluster::users_namespace() const {
  return plan::read_user_defaults([&] { return context_name(); }).options.text("namespace");
}

const std::string& Cluster::usual_namespace() {
  if (usual_namespace_.empty()) usual_namespace_ = users_namespace();
  if (usual_namespace_.empty()) usual_namespace_ = api().config().namespace_name;
  return usual_namespace_;
}

std::string Call::choose_namespace(const std::string& given) {
  const std::string name = given.empty() ? cluster.usual_namespace() : given;
  if (!kube::is_dns_label(name) && given.empty())
    fail_usage("the context's namespace \"{}\" is not a valid name", shorten(name, 100));
  if (!kube::is_dns_label(name)) {
    fail_usage(
        "{namespace} \"{}\": not a valid name; it must be up to 63 lowercase letters, digits and inner "
        "hyphens",
        shorten(name, 100));
  }
  return subject.namespace_name = name;
}

server::NameStore Call::choose_name(const std::string& name, const std::string& given_namespace) {
  std::string space = choose_namespace(given_namespace);
  if (given_namespace.empty()) {
    const server::NameStore in_context(api().config(), api().config().namespace_name, name);
    subject.name = name;
    space = in_context.has_anything() ? in_context.namespace_name()
                                      : server::NameStore(api().config(), space, name).home_namespace();
  }
  server::NameStore store(api().config(), choose_namespace(space), name);
  subject.name = name;
  return store;
}

Context Call::timed(Millis usual_timeout) const {
  if (timeout && (*timeout <= 0ms || *timeout > kLongestTimeout))
    refuse_timeout(fmt::format("{} ms", timeout->count()));
  return Context(stop).within(timeout.value_or(usual_timeout));
}

Context Call::begin(Millis usual_timeout) {
  const Context context = timed(usual_timeout);
  const bool own_time = !timeout && login_time > usual_timeout;
  const bool interactive = api().log_in(own_time ? timed(login_time) : context);
  return interactive || own_time ? timed(usual_timeout) : context;
}

Millis parse_timeout(const std::string& text) {
  const bool plain = text.find_first_not_of("0123456789.") == std::string::npos;
  const double seconds =
      plain ? kube::parse_quantity(text).value_or(0) : static_cast<double>(parse_duration(text).value_or(0));
  if (seconds < 0.001 || seconds * 1000 > static_cast<double>(kLongestTimeout.count())) refuse_timeout(text);
  return Millis(static_cast<std::int64_t>(seconds * 1000));
}

}  // namespace sok::operations
