#include "cli/limits.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <exception>

#include "base/descriptor.h"

namespace sok::cli {
namespace {

std::string last_words;

void end_with_last_words(int /*signal*/) {
  write_all(STDERR_FILENO, last_words);
  _exit(1);
}

}  // namespace

std::string low_limits() {
  struct Limit {
    int resource;
    const char* flag;
    const char* what;
    rlim_t unit;
    rlim_t enough;
  };
  std::string text;
  for (const Limit& limit : {Limit{RLIMIT_NOFILE, "-n", "open files", 1, 256},
                             Limit{RLIMIT_AS, "-v", "KiB of address space", 1024, 4 << 20},
                             Limit{RLIMIT_NPROC, "-u", "processes and threads", 1, 256}}) {
    rlimit current{};
    if (getrlimit(limit.resource, &current) == 0 && current.rlim_cur / limit.unit < limit.enough) {
      text += fmt::format("; this process may use only {} {}, so raise that with `ulimit {} {}`",
                          current.rlim_cur / limit.unit, limit.what, limit.flag, limit.enough);
    }
  }
  return text;
}

void explain_aborts_under_low_limits() {
  const std::string low = low_limits();
  if (low.empty()) return;
  last_words = "error: ran out of a resource" + low + "\n";
  static_cast<void>(std::signal(SIGABRT, end_with_last_words));
  std::set_terminate([] { end_with_last_words(SIGABRT); });
}

}  // namespace sok::cli
