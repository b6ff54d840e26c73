#pragma once

#include <cstdint>
#include <functional>
#include <string>

// A client's side of RFC 6455's framing. It holds no payload, so a message of any size takes no memory.
namespace sok::kube {

void append_binary_message(std::string& out, std::string_view payload);

class FrameReader {
 public:
  // `starts_message` is true for the first piece of each.
  using OnData = std::function<void(std::string_view piece, bool starts_message)>;

  // False once the server has closed the connection, or has broken the protocol.
  bool read(std::string_view bytes, const OnData& on_data);

  // The answer that the latest ping is owed; empty if none is.
  std::string take_pong();

 private:
  bool read_header(std::string_view& bytes);

  std::string header_;
  bool in_payload_ = false;
  bool starts_message_ = false;
  std::uint8_t opcode_ = 0;
  std::uint64_t left_ = 0;
  std::string ping_;
  std::string pong_;
};

}  // namespace sok::kube
