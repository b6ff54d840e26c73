#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace sok {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Neither end passes to a child process.
struct Pipe {
  Pipe();
  Descriptor read_end;
  Descriptor write_end;
};

// Returns false, with errno set, if not everything could be written.
bool write_all(int fd, std::string_view bytes);
std::string errno_text();

}  // namespace sok
