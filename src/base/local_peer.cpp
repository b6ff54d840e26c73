#include "base/local_peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/descriptor.h"
#include "base/error.h"

namespace sok {

std::optional<uid_t> user_at_other_end(int socket) {
  sockaddr_in ours{};
  sockaddr_in theirs{};
  socklen_t length = sizeof ours;
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&ours), &length) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr*>(&theirs), &length) != 0)
    return std::nullopt;

  // The lookup also finds an IPv6 socket with a mapped address, which is what Java makes.
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question{{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
             {AF_INET,
              IPPROTO_TCP,
              0,
              0,
              ~0U,
              {theirs.sin_port,
               ours.sin_port,
               {theirs.sin_addr.s_addr},
               {ours.sin_addr.s_addr},
               0,
               {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  struct {
    nlmsghdr header;
    union {
      inet_diag_msg found;
      nlmsgerr failure;
    };
  } answer{};
  const Descriptor kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const bool asked = kernel && send(kernel.get(), &question, sizeof question, 0) > 0 &&
                     recv(kernel.get(), &answer, sizeof answer, 0) > 0;
  if (asked && answer.header.nlmsg_type != NLMSG_ERROR) {
    // A closed socket has no inode, and shows as root's. With no match at all, the kernel gives a listener.
    const bool open = answer.found.idiag_inode != 0 && answer.found.id.idiag_dport == ours.sin_port;
    return open ? std::optional(answer.found.idiag_uid) : std::nullopt;
  }
  if (asked) errno = -answer.failure.error;
  fail(ErrorCode::operation, "the system does not tell whose it is ({}); {share-tunnel} admits every user",
       errno_text());
}

}  // namespace sok
