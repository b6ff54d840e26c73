#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/context.h"
#include "base/error.h"
#include "kube/config.h"
#include "kube/credentials.h"

namespace sok::kube {

struct Request {
  std::string method = "GET";
  std::string path;  // with its query
  std::string body{};
  // If set, receives a successful response's body as it arrives.
  std::function<void(std::string_view)> on_data{};
  std::string preferred_type{};  // JSON is always acceptable too
  // Only lists and logs gain by gzip. A driver's pod is mostly a jar, which is compressed already.
  bool compressible = false;
};

struct Response {
  int status = 0;
  std::string body;
  std::optional<std::int64_t> retry_after;
};

// A request that failed: refused with `status`, or lost on the way (status 0).
class ApiError : public Error {
 public:
  ApiError(int http_status, bool perhaps_applied, Message words, ErrorCode error_code = ErrorCode::api)
      : Error(error_code, std::move(words)), status(http_status), may_have_acted(perhaps_applied) {}

  [[nodiscard]] bool forbidden() const { return status == 403; }
  // True for what a later try may get past: an outage, not a refusal.
  [[nodiscard]] bool transient() const { return status == 0 || status == 429 || status >= 500; }

  int status;
  bool may_have_acted;
};

// One connection to the API server, through its proxy if any. Redirects are never followed.
class HttpConnection {
 public:
  HttpConnection(const Config& config, CredentialPtr credential);
  ~HttpConnection();

  [[nodiscard]] const CredentialPtr& credential() const { return credential_; }
  Response send(const Request& request, const Context& context);

  // Sends a GET that asks to switch protocols. After status 101 the calls below carry the stream.
  Response upgrade(const std::string& path, const Strings& headers, const Context& context);
  [[nodiscard]] int socket() const;
  // Neither blocks. They give the bytes moved, which may be 0, or nothing once the connection has ended.
  std::optional<std::size_t> read_some(char* buffer, std::size_t size);
  std::optional<std::size_t> write_some(std::string_view bytes);

 private:
  struct Handles;
  [[nodiscard]] std::string describe_failure(const Request& request, int result) const;
  [[nodiscard]] Strings common_headers() const;
  void perform(const Request& request, const Context& context);

  const Config& config_;
  CredentialPtr credential_;
  std::unique_ptr<Handles> curl_;
  std::string read_ahead_;
};

}  // namespace sok::kube
