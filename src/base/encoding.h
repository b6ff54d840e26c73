#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sok {

std::string base64_encode(std::string_view bytes);
std::optional<std::string> base64_decode(std::string_view text);
std::string percent_encode(std::string_view text);
std::string sha256_hex(std::string_view bytes);
std::string random_bytes(std::size_t count);
std::string random_hex(std::size_t digits);
std::string random_uuid();

}  // namespace sok
