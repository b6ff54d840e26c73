#include "cli/failures.h"

#include "cli/invocation.h"

namespace sok::cli {
namespace {

struct Outcome {
  int exit_code;
  const char* name;
};

Outcome outcome_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::usage:
      return {2, "usage"};
    case ErrorCode::api:
      return {1, "api_error"};
    case ErrorCode::not_found:
      return {4, "not_found"};
    case ErrorCode::timeout:
      return {5, "timeout"};
    case ErrorCode::interrupted:
      return {130, "interrupted"};
    default:
      return {1, "operation_error"};
  }
}

}  // namespace

int exit_code(ErrorCode code) { return outcome_of(code).exit_code; }

Json error_json(const Failure& failure) {
  Json error = {{"code", outcome_of(failure.code).name}, {"message", failure.what()}};
  if (failure.code == ErrorCode::ownership) error["reason"] = "ownership";
  return error;
}

void report_failure(Invocation& call, const Failure& failure) {
  const Json& details = failure.details;
  call.document["error"] = error_json(failure);
  call.document.update(details);
  for (const Json& finding : member(details, "findings")) call.console.show_finding(finding);
  call.console.error(failure.what());

  if (const std::string deletion = text_at(call.document, "deletion/message"); !deletion.empty())
    call.console.note(fmt::format("So far: {}. It is safe to run this command again.", deletion));

  const Json& run = member(details, "partial_run");
  if (run.is_null()) return;
  call.console.note(fmt::format(
      "Driver {} (UID {}), phase {}. Cleanup {}: {}.", text_at(run, "driver_pod"),
      run["driver_uid"].is_null() ? "unknown" : text_at(run, "driver_uid"), text_at(details, "phase"),
      replace_all(text_at(details, "cleanup/status"), "_", " "), text_at(details, "cleanup/reason")));
  if (at(details, "cleanup/status") != "requested") {
    call.console.note("To delete it: " + call.command_line("app delete --app-id " + text_at(run, "app_id")));
  }
}

}  // namespace sok::cli
