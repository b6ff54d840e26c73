#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/descriptor.h"
#include "base/files.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere

namespace sok {
namespace {

std::vector<char*> c_strings(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings environment_of(const Program& program) {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!program.variables.contains(split(*entry, '=').front())) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : program.variables) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

bool has_exited(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

// Ends with the program, not with its output: a login helper may leave a browser holding the pipe.
std::string collect_output(pid_t pid, int fd, const Program& program, const Context& context) {
  const std::string& name = program.arguments[0];
  std::string output;
  std::array<char, 4096> buffer{};
  for (bool exited = false;; context.check("waiting for " + name)) {
    pollfd readable{fd, POLLIN, 0};
    const ssize_t count =
        poll(&readable, 1, exited ? 0 : 25) > 0 ? read(fd, buffer.data(), buffer.size()) : -1;
    if (count > 0) {
      output.append(buffer.data(), count);
      if (output.size() > program.output_limit_mib * kMiB)
        fail(ErrorCode::operation, "{} printed more than {} MiB", name, program.output_limit_mib);
    } else if (exited) {
      return output;
    } else {
      exited = has_exited(pid);
      if (count == 0 && !exited) context.sleep(1ms, "waiting for " + name);
    }
  }
}

}  // namespace

SpawnError::SpawnError(const std::string& program, int error_number)
    : Error(ErrorCode::operation,
            fmt::format("cannot run {}: {}", program, std::generic_category().message(error_number))),
      not_found(error_number == ENOENT) {}

std::string find_program(const std::string& name, Strings folders) {
  for (const std::string& folder : contains(name, "/") ? Strings{""} : split(environment("PATH"), ':'))
    folders.push_back(folder);
  for (const std::string& folder : folders) {
    const Path path = Path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path)) return path;
  }
  return "";
}

pid_t spawn(const Program& program, int output_fd) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output_fd != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
  if (!program.inherit_input)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (program.errors_as_output)
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
  else if (!program.inherit_errors)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

  // An ignored SIGPIPE would be inherited, and break the child's pipelines.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  Strings arguments = program.arguments;
  Strings variables = environment_of(program);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                                 c_strings(arguments).data(), c_strings(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw SpawnError(arguments[0], error);
  return pid;
}

int wait_for_exit(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Captured capture(const Program& program, const Context& context) {
  Pipe pipe;
  const pid_t pid = spawn(program, pipe.write_end.get());
  pipe.write_end = Descriptor();
  try {
    std::string output = collect_output(pid, pipe.read_end.get(), program, context);
    return {wait_for_exit(pid), std::move(output)};
  } catch (const Failure&) {
    kill(pid, SIGKILL);
    wait_for_exit(pid);
    throw;
  }
}

}  // namespace sok
