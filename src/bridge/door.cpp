#include "bridge/door.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <future>
#include <list>
#include <optional>
#include <vector>

#include "base/context.h"

namespace sok::bridge {
namespace {

constexpr std::size_t kGuestDescriptors = 3;

// Nothing once the caller has closed the socket. A process that is short of descriptors gets fewer.
std::optional<std::vector<Descriptor>> receive_descriptors(int socket) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kGuestDescriptors * sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  std::vector<Descriptor> received;
  const ssize_t count = recvmsg(socket, &message, MSG_DONTWAIT);
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return received;
  if (count <= 0) return std::nullopt;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return received;
  for (std::size_t offset = 0; CMSG_LEN(offset) < header->cmsg_len; offset += sizeof(int)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header) + offset, sizeof fd);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    received.emplace_back(fd);
  }
  return received;
}

}  // namespace

Door::Door(int socket, Serve serve)
    : socket_(socket),
      serve_(std::move(serve)),
      thread_([this](const std::stop_token& stop) { admit_all(stop); }) {}

void Door::admit_all(const std::stop_token& stop) const {
  const std::stop_callback on_stop(stop, [this] { write_all(wake_.write_end.get(), "!"); });
  std::list<std::future<void>> visits;
  std::array<pollfd, 2> sources = {{{socket_, POLLIN, 0}, {wake_.read_end.get(), POLLIN, 0}}};
  while (!stop.stop_requested()) {
    if (poll(sources.data(), sources.size(), -1) <= 0 || sources[0].revents == 0) continue;
    auto given = receive_descriptors(socket_);
    if (!given) return;
    visits.remove_if([](const auto& visit) { return visit.wait_for(0s) == std::future_status::ready; });
    if (given->size() != kGuestDescriptors) continue;
    try {
      Guest guest{std::move(given->at(0)), std::move(given->at(1)), std::move(given->at(2))};
      visits.push_back(std::async(std::launch::async, serve_, std::move(guest), stop));
    } catch (const std::system_error&) {
      // With no thread to spare, that guest sees its pipe close, and the tunnel goes on.
    }
  }
}

}  // namespace sok::bridge
