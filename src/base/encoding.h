#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace sok {

std::string base64_encode(std::string_view bytes);
std::optional<std::string> base64_decode(std::string_view text);
std::string percent_encode(std::string_view text);

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  // Once, at the end.
  std::string hex();

 private:
  std::shared_ptr<evp_md_ctx_st> state_;
};

std::string sha256_hex(std::string_view bytes);
std::string random_bytes(std::size_t count);
std::string random_hex(std::size_t digits);
std::string random_uuid();

}  // namespace sok
