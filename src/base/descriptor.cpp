#include "base/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace sok {

Descriptor::~Descriptor() {
  const int saved = errno;
  if (fd_ >= 0) close(fd_);
  errno = saved;
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) fail(ErrorCode::operation, "cannot make a pipe: {}", errno_text());
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  read_end = Descriptor(ends[0]);
  write_end = Descriptor(ends[1]);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

std::string errno_text() { return std::generic_category().message(errno); }

}  // namespace sok
