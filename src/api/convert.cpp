#include "api/convert.h"

namespace sok::api {
namespace {

pub::Error::Code to_code(ErrorCode code) {
  using Code = pub::Error::Code;
  switch (code) {
    case ErrorCode::usage:
      return Code::usage;
    case ErrorCode::api:
      return Code::api;
    case ErrorCode::ownership:
      return Code::ownership;
    case ErrorCode::not_found:
      return Code::not_found;
    case ErrorCode::timeout:
      return Code::timeout;
    case ErrorCode::interrupted:
      return Code::interrupted;
    default:
      return Code::operation;
  }
}

const plan::Setting& setting_of(const std::string& flag) {
  Strings known;
  for (const plan::Setting& setting : plan::settings()) {
    if (setting.flag == flag) return setting;
    known.push_back(setting.flag);
  }
  // What follows the flag's name may be a credential.
  const std::string name = flag.substr(0, flag.find_first_of("= "));
  fail_usage("{} is no server option{}", shorten(name, 100),
             name == flag ? suggestion(name, known) : " with its value attached; give the two as a pair");
}

}  // namespace

plan::ServerOptions to_options(const pub::ServerOptions& given) {
  std::map<std::string, Strings> flags;
  for (const auto& [flag, value] : given.flags) flags[flag].push_back(value);
  if (!given.image.empty()) flags["--image"].push_back(given.image);
  if (!given.namespace_name.empty()) flags["--namespace"].push_back(given.namespace_name);
  if (given.executors) flags["--executors"].push_back(std::to_string(*given.executors));

  plan::ServerOptions explicit_options;
  for (const auto& [flag, values] : flags) explicit_options.set_flag(setting_of(flag), values);
  plan::ServerOptions options;
  if (!given.file.empty()) options = plan::ServerOptions::from_file(given.file);
  options.overlay(explicit_options);
  return options;
}

server::Handle to_handle(const pub::Server& server) {
  const pub::Driver& driver = server.driver;
  const server::Handle unchecked{{driver.namespace_name, driver.app_id, driver.pod, driver.uid},
                                 server.service_name,
                                 server.service_uid,
                                 server.driver_service_uid,
                                 server.port};
  return server::Handle::from_json(unchecked.to_json(), "the Server");
}

pub::Server to_server(const server::Handle& handle) {
  return {to_driver(handle.run.to_json()), handle.service_name, handle.service_uid, handle.driver_service_uid,
          handle.port};
}

pub::Driver to_driver(const Json& fields) {
  return {text_at(fields, "namespace"), text_at(fields, "app_id"), text_at(fields, "driver_pod"),
          text_at(fields, "driver_uid")};
}

pub::Error to_error(const Failure& failure) {
  pub::Error error(to_code(failure.code), failure.what());
  const Json& details = failure.details;
  for (const Json& finding : member(details, "findings")) {
    error.findings.push_back({text_at(finding, "code"), text_at(finding, "severity"),
                              text_at(finding, "resource/kind") + "/" + text_at(finding, "resource/name"),
                              text_at(finding, "summary"), text_at(finding, "evidence"),
                              text_at(finding, "next_step")});
  }
  error.phase = text_at(details, "phase");
  error.cleanup = text_at(details, "cleanup/status");
  if (const Json& run = member(details, "partial_run"); !run.is_null()) error.partial_driver = to_driver(run);
  return error;
}

}  // namespace sok::api
