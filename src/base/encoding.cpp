#include "base/encoding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "platform/platform.h"

namespace sok {
namespace {

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* writable_bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string hex(const unsigned char* bytes, std::size_t count) {
  return fmt::format("{:02x}", fmt::join(bytes, bytes + count, ""));
}

}  // namespace

std::string base64_encode(std::string_view bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, '\0');
  text.resize(EVP_EncodeBlock(writable_bytes(text), as_bytes(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> state(EVP_ENCODE_CTX_new(),
                                                                              EVP_ENCODE_CTX_free);
  std::string bytes(text.size() + 3, '\0');
  int length = 0;
  int last = 0;
  EVP_DecodeInit(state.get());
  if (EVP_DecodeUpdate(state.get(), writable_bytes(bytes), &length, as_bytes(text),
                       static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(state.get(), writable_bytes(bytes) + length, &last) < 0) {
    return std::nullopt;
  }
  bytes.resize(length + last);
  return bytes;
}

std::string percent_encode(std::string_view text) {
  std::string result;
  for (const char& c : text) {
    result +=
        is_word({&c, 1}, "-._~") ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

Sha256::Sha256() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr);
}

void Sha256::add(std::string_view bytes) { EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()); }

std::string Sha256::hex() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr);
  return sok::hex(digest.data(), digest.size());
}

std::string sha256_hex(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.hex();
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (!platform::fill_with_entropy(bytes.data(), count))
    fail(ErrorCode::operation, "the system gave no random bytes");
  return bytes;
}

std::string random_hex(std::size_t digits) { return hex(as_bytes(random_bytes(digits / 2)), digits / 2); }

std::string random_uuid() {
  const std::string d = random_hex(30);
  return fmt::format("{}-{}-4{}-8{}-{}", d.substr(0, 8), d.substr(8, 4), d.substr(12, 3), d.substr(15, 3),
                     d.substr(18));
}

}  // namespace sok
