#include "kube/websocket.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/encoding.h"

namespace sok::kube {
namespace {

enum Opcode : std::uint8_t { continuation = 0, text = 1, binary = 2, close = 8, ping = 9, pong = 10 };
constexpr unsigned kHighBit = 0x80;  // of the first byte, the message's last frame; of the second, a mask
constexpr unsigned kLongestShort = 125;

void append_frame(std::string& out, Opcode opcode, std::string_view payload) {
  const std::uint64_t size = payload.size();
  const unsigned length_bytes = size <= kLongestShort ? 0 : (size <= 0xffff ? 2 : 8);
  out += static_cast<char>(kHighBit | opcode);
  out += static_cast<char>(kHighBit | (length_bytes == 0 ? size : (length_bytes == 2 ? 126 : 127)));
  for (unsigned byte = length_bytes; byte-- > 0;) out += static_cast<char>(size >> (8 * byte));
  const std::string mask = random_bytes(4);
  std::uint64_t wide_mask = 0;
  std::memcpy(&wide_mask, (mask + mask).data(), sizeof wide_mask);
  const std::size_t start = out.append(mask).size();
  out.append(payload).append(sizeof wide_mask, '\0');  // room for the last word
  for (std::size_t at = start; at < start + size; at += sizeof wide_mask) {
    std::uint64_t word = 0;
    std::memcpy(&word, &out[at], sizeof word);
    word ^= wide_mask;
    std::memcpy(&out[at], &word, sizeof word);
  }
  out.resize(start + size);
}

}  // namespace

void append_binary_message(std::string& out, std::string_view payload) { append_frame(out, binary, payload); }

// False if it is not valid. It may need more bytes yet.
bool FrameReader::read_header(std::string_view& bytes) {
  header_ += bytes.front();
  bytes.remove_prefix(1);
  if (header_.size() < 2) return true;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(header_[at]); };
  // A server masks nothing, and no extension was agreed.
  if (byte(1) >= kHighBit || (byte(0) & 0x70U) != 0) return false;
  const std::size_t length_bytes = byte(1) <= kLongestShort ? 0 : (byte(1) == 126 ? 2 : 8);
  if (header_.size() < 2 + length_bytes) return true;
  opcode_ = byte(0) & 0x0fU;
  left_ = length_bytes == 0 ? byte(1) : 0;
  for (std::size_t at = 2; at < header_.size(); ++at) left_ = left_ << 8U | byte(at);
  starts_message_ = starts_message_ || opcode_ == text || opcode_ == binary;
  in_payload_ = true;
  header_.clear();
  return opcode_ <= binary || ((opcode_ == ping || opcode_ == pong) && left_ <= kLongestShort);
}

bool FrameReader::read(std::string_view bytes, const OnData& on_data) {
  while (!bytes.empty()) {
    if (!in_payload_ && !read_header(bytes)) return false;
    if (!in_payload_) continue;
    const std::string_view piece = bytes.substr(0, std::min<std::uint64_t>(left_, bytes.size()));
    bytes.remove_prefix(piece.size());
    left_ -= piece.size();
    in_payload_ = left_ > 0;
    if (opcode_ <= binary && !piece.empty()) on_data(piece, std::exchange(starts_message_, false));
    if (opcode_ == ping) ping_ += piece;
    if (opcode_ == ping && !in_payload_) {
      pong_.clear();
      append_frame(pong_, pong, std::exchange(ping_, ""));
    }
  }
  return true;
}

std::string FrameReader::take_pong() { return std::exchange(pong_, ""); }

}  // namespace sok::kube
