#include "server/identity.h"

#include "base/error.h"
#include "base/yaml.h"
#include "kube/names.h"
#include "plan/layout.h"
#include "spark/profile.h"

namespace sok::server {
namespace {

using Where = std::function<std::string(const std::string&)>;

void expect_keys(const Json& object, const Strings& keys, const std::string& path, const Where& where) {
  if (!object.is_object())
    fail_usage("{}: not a server receipt; expected a mapping of {}", where(path), join(keys, ", "));
  for (const auto& field : object.items()) {
    if (std::find(keys.begin(), keys.end(), field.key()) == keys.end()) {
      fail_usage("{}: {} is no field of a receipt{}", where(path + "/" + field.key()), field.key(),
                 suggestion(field.key(), keys));
    }
  }
}

bool is_uid(std::string_view text) { return text.size() <= 128 && is_word(text, "-._"); }

Identity parse_identity(const Json& fields, const Where& where) {
  expect_keys(fields, {"run", "service_name", "service_uid", "driver_service_uid", "port"}, "", where);
  expect_keys(member(fields, "run"), {"namespace", "app_id", "driver_pod", "driver_uid"}, "/run", where);
  const auto field = [&](const std::string& path, const std::function<bool(std::string_view)>& valid) {
    std::string text = text_at(fields, path);
    if (!valid(text)) {
      fail_usage("{}: {} {}", where("/" + path), replace_all(path, "/", "."),
                 text.empty() ? "is missing" : dump(shorten(text, 100)) + " is not valid for this server");
    }
    return text;
  };
  Identity server;
  Driver& driver = server.driver;
  driver.namespace_name = field("run/namespace", kube::is_dns_label);
  driver.app_id = field("run/app_id", kube::is_dns_label);
  driver.pod = field("run/driver_pod",
                     [&](std::string_view name) { return name == plan::driver_pod_name(driver.app_id); });
  driver.uid = field("run/driver_uid", is_uid);
  server.service_name = field("service_name", [&](std::string_view name) {
    return name == plan::connect_service_name(driver.app_id);
  });
  server.service_uid = field("service_uid", is_uid);
  server.driver_service_uid = field("driver_service_uid", is_uid);
  server.port = std::stoi(field("port", [](std::string_view text) {
    return parse_integer(text).value_or(0) >= 1 && *parse_integer(text) <= 65535;
  }));
  return server;
}

}  // namespace

Json Driver::to_json() const {
  return {{"namespace", namespace_name},
          {"app_id", app_id},
          {"driver_pod", pod},
          {"driver_uid", text_or_null(uid)}};
}

Identity Identity::from_json(const Json& fields, const std::string& source) {
  return parse_identity(fields, [&](const std::string& /*path*/) { return source; });
}

Json Identity::to_json() const {
  return {{"run", driver.to_json()},
          {"service_name", service_name},
          {"service_uid", service_uid},
          {"driver_service_uid", driver_service_uid},
          {"port", port}};
}

HostPort Identity::service_address() const {
  return {fmt::format("{}.{}.svc", service_name, driver.namespace_name), port};
}

std::string Identity::endpoint() const { return spark::endpoint_url(service_address()); }

std::string receipt_text(const Identity& server) {
  return dump({{"schema_version", 1}, {"server", server.to_json()}}, 2) + "\n";
}

Identity read_receipt(const Path& path) {
  const Document file = read_yaml(path, "the receipt");
  const Json& version = member(file.root, "schema_version");
  if (version.is_number() && version != 1) {
    fail_usage("{}: schema_version {} is not one that this release reads; upgrade spark-on-k8s", file.source,
               dump(version));
  }
  expect_keys(file.root, {"schema_version", "server"}, "",
              [&](const std::string& key) { return file.where(key); });
  if (version != 1) fail_usage("{}: schema_version must be 1", file.where("/schema_version"));
  return parse_identity(member(file.root, "server"),
                        [&](const std::string& key) { return file.where("/server" + key); });
}

}  // namespace sok::server
