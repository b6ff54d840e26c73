#include "kube/http_text.h"

#include <charconv>

#include "base/redact.h"
#include "base/text.h"

namespace sok::kube {
namespace {

std::optional<std::string> join_chunks(std::string_view bytes) {
  std::string body;
  for (auto end = bytes.find("\r\n"); end != std::string_view::npos; end = bytes.find("\r\n")) {
    std::size_t size = 0;
    std::from_chars(bytes.data(), bytes.data() + end, size, 16);
    if (size == 0) return body;
    bytes.remove_prefix(end + 2);
    if (bytes.size() < 2 || bytes.size() - 2 < size) break;
    body += bytes.substr(0, size);
    bytes.remove_prefix(size + 2);
  }
  return std::nullopt;
}

// Where the markup at `start` ends. Styles and scripts are markup as a whole.
std::size_t markup_end(std::string_view lowercase_page, std::size_t start) {
  for (const std::string tag : {"style", "script"}) {
    if (lowercase_page.substr(start + 1).starts_with(tag)) {
      return lowercase_page.find('>', lowercase_page.find("</" + tag, start));
    }
  }
  return lowercase_page.find('>', start);
}

}  // namespace

int ResponseHead::status() const {
  const Strings words = split(text.substr(0, text.find('\r')), ' ');
  const bool http = words.size() > 1 && words[0].starts_with("HTTP/") && words[1].size() == 3;
  return static_cast<int>(http ? parse_integer(words[1]).value_or(502) : 502);
}

std::string ResponseHead::field(std::string_view lowercase_name) const {
  for (const auto& line : split(text, '\n')) {
    const auto parts = cut(line, ':');
    if (parts && lowercase(parts->first) == lowercase_name) return std::string(trim(parts->second));
  }
  return "";
}

std::optional<std::string> ResponseHead::body_in(std::string_view bytes) const {
  if (lowercase(field("transfer-encoding")) == "chunked") return join_chunks(bytes);
  if (std::ssize(bytes) < parse_integer(field("content-length")).value_or(0)) return std::nullopt;
  return std::string(bytes);
}

std::string page_summary(std::string_view body) {
  const std::string page = lowercase(body.substr(0, 65536));
  std::string words;
  for (std::size_t i = 0; i < page.size(); ++i) {
    const bool gap = page[i] == '<' || static_cast<unsigned char>(page[i]) <= ' ';
    if (!gap || !words.ends_with(' ')) words += gap ? ' ' : body[i];
    if (page[i] == '<') i = std::min(markup_end(page, i), page.size());
  }
  return shorten(redact(trim(words)), 200);
}

}  // namespace sok::kube
