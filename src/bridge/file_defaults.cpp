#include "bridge/file_defaults.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "base/error.h"

namespace sok::bridge {
namespace {

struct Occupancy {
  std::mutex mutex;
  std::condition_variable_any emptied;
  int users = 0;
  mode_t mask = 0;
  mode_t first_mask = 0;
  // The tunnel's own relative paths, such as a kubeconfig's, mean this one.
  Descriptor first_folder{open(".", O_RDONLY | O_CLOEXEC)};
};

Occupancy& occupancy() {
  static Occupancy only;
  return only;
}

bool is_working_folder(const Descriptor& folder) {
  struct stat wanted {};
  struct stat present {};
  return fstat(folder.get(), &wanted) == 0 && stat(".", &present) == 0 && wanted.st_dev == present.st_dev &&
         wanted.st_ino == present.st_ino;
}

}  // namespace

FileDefaults::FileDefaults(const Descriptor& folder, mode_t mask, const std::stop_token& stop) {
  Occupancy& state = occupancy();
  std::unique_lock lock(state.mutex);
  const auto may_enter = [&] {
    return state.users == 0 || (state.mask == mask && is_working_folder(folder));
  };
  if (!state.emptied.wait(lock, stop, may_enter)) throw Interrupted();
  if (fchdir(folder.get()) != 0)
    fail(ErrorCode::operation, "cannot use the working folder: {}", errno_text());
  if (state.users++ == 0) state.first_mask = umask(state.mask = mask);
}

FileDefaults::~FileDefaults() {
  Occupancy& state = occupancy();
  const std::lock_guard lock(state.mutex);
  if (--state.users > 0) return;
  [[maybe_unused]] const int failed = fchdir(state.first_folder.get());
  umask(state.first_mask);
  state.emptied.notify_all();
}

}  // namespace sok::bridge
