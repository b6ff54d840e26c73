#include <unistd.h>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/failures.h"
#include "cli/named_flags.h"

namespace sok::cli {
namespace {

// So that a typing slip shows now, and not after the server has started.
void check_runnable(const Strings& program) {
  if (program.empty())
    fail_usage("there is no command to run; put it after --, as in: connect run -- python job.py");
  const std::string& name = program.front();
  for (const auto& folder : contains(name, "/") ? Strings{""} : split(environment("PATH"), ':')) {
    const Path path = Path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path)) return;
  }
  fail_usage("the command \"{}\" was not found, or is not executable", name);
}

Program client_program(const Strings& arguments, const spark::Target& target) {
  Program program{.arguments = arguments, .inherit_input = true};
  program.variables["SPARK_REMOTE"] = spark::connection_string(target);
  // PySpark would send this one too, and switch to TLS for it.
  program.variables["SPARK_CONNECT_AUTHENTICATE_TOKEN"] = std::nullopt;
  for (const std::string name : {"no_proxy", "NO_PROXY", "no_grpc_proxy"}) {
    std::string hosts = environment(name);
    if (hosts.empty())
      hosts = environment("no_proxy").empty() ? environment("NO_PROXY") : environment("no_proxy");
    if (hosts == "*" && name != "no_grpc_proxy") continue;
    program.variables[name] = (hosts.empty() ? "" : hosts + ",") + "localhost,127.0.0.1" +
                              (is_loopback(target.address.host) ? "" : "," + target.address.host);
  }
  return program;
}

int run_client(Invocation& call, NamedServer& named) {
  const Strings& arguments = call.args.program();
  const bool is_python = Path(arguments[0]).filename().string().starts_with("python");
  const server::ConnectedServer connected =
      named.connect(call.args.text("--python", is_python ? arguments[0] : ""));
  call.console.note(fmt::format("{} is ready: {}. Spark UI: {}", named.store().name(),
                                connected.readiness.runtime.text(), connected.link->ui_url()));
  call.publish();
  const pid_t child = spawn(client_program(arguments, connected.link->target()), STDOUT_FILENO);
  call.signals.forward_to(child);
  const int code = wait_for_exit(child);
  call.signals.forward_to(0);
  return code;
}

// False if the server is still there, though --rm asked to delete it.
bool clean_up(Invocation& call, const NamedServer& named) {
  const std::string& name = named.store().name();
  if (!call.args.has("--rm") || named.created_app_id().empty()) {
    if (!call.document["server"].is_null()) {
      call.console.note(fmt::format(
          "{} is left{}. {}", name,
          call.args.has("--rm") ? ", since this call did not create it" : " as it is", named.how_to_leave()));
    }
    return true;
  }
  call.signals.rearm();
  try {
    call.console.note(fmt::format("Deleting {}.", name));
    call.document["deletion"] = named.remove_created(Context(call.signals.token()).within(10min));
    return true;
  } catch (const Failure& failure) {
    call.console.error(fmt::format("{} may still exist: {}\n{}", name, failure.what(), named.how_to_leave()));
    return false;
  }
}

int run_program(Invocation& call) {
  check_runnable(call.args.program());
  NamedServer named(call);
  int code = 0;
  try {
    code = run_client(call, named);
  } catch (const Failure& failure) {
    if (failure.code == ErrorCode::usage && named.created_app_id().empty()) throw;
    report_failure(call, failure);
    code = exit_code(failure.code);
  }
  const bool clean = clean_up(call, named);
  return code == 0 && !clean ? 1 : code;
}

}  // namespace

Command run_command() {
  return {
      "connect run",
      "Run a program against a server",
      "It does what `up` does, runs the program with SPARK_REMOTE set, and exits with the program's code.",
      {"connect run analysis -- jupyter lab", "connect run --rm --image apache/spark:4.3.0 -- python job.py"},
      Options{name_argument(), {"--rm", "", "Afterwards delete the server, if this call created it"}} +
          up_flags(),
      run_program,
      true};
}

}  // namespace sok::cli
