#include "kube/http.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>

#include "base/files.h"
#include "base/redact.h"
#include "base/version.h"
#include "kube/proxy.h"

namespace sok::kube {
namespace {

constexpr std::size_t kMaxResponseBytes = 256 * kMiB;

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList header_list(const Strings& lines) {
  curl_slist* list = nullptr;
  for (const auto& line : lines) list = curl_slist_append(list, line.c_str());
  return {list, curl_slist_free_all};
}

void set_pem(CURL* easy, CURLoption option, std::string pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  if (!pem.empty()) curl_easy_setopt(easy, option, &blob);
}

int tune_socket(void* /*unused*/, curl_socket_t fd, curlsocktype /*purpose*/) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
#ifdef TCP_USER_TIMEOUT
  // Without it, a peer that vanished is noticed only after 15 minutes of retransmission.
  const unsigned milliseconds = 20'000;
  setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
#endif
  return CURL_SOCKOPT_OK;
}

struct Download {
  CURL* easy;
  const Request& request;
  std::string body{};
  std::exception_ptr failure{};
};

int status_of(CURL* easy) {
  long status = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* state) {
  auto& download = *static_cast<Download*>(state);
  try {
    if (download.request.on_data && status_of(download.easy) == 200) {
      download.request.on_data({data, size});
    } else if (download.body.append(data, size).size() > kMaxResponseBytes) {
      throw ApiError(0, true, "the Kubernetes API sent a response over the limit of 256 MiB");
    }
    return size;
  } catch (...) {  // it must not unwind through libcurl
    download.failure = std::current_exception();
    return 0;
  }
}

std::string header_value(const std::string& head, const std::string& lowercase_name) {
  for (const auto& line : split(head, '\n')) {
    const auto field = cut(line, ':');
    if (field && lowercase(field->first) == lowercase_name) return std::string(trim(field->second));
  }
  return "";
}

std::string describe_request(const Request& request) {
  return request.method + " " + split(request.path, '?').front();
}

}  // namespace

struct HttpConnection::Handles {
  // An exception can leave the transfer running, and a raw stream stays attached for life.
  ~Handles() {
    curl_multi_remove_handle(multi, easy);
    curl_easy_cleanup(easy);
    curl_multi_cleanup(multi);
  }
  CURLM* multi = curl_multi_init();
  CURL* easy = curl_easy_init();
  HeaderList connect_to{nullptr, curl_slist_free_all};
  std::string origin;
  std::string proxy;
  std::array<char, CURL_ERROR_SIZE> error{};
};

HttpConnection::HttpConnection(const Config& config, CredentialPtr credential)
    : config_(config), credential_(std::move(credential)) {
  [[maybe_unused]] static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  curl_ = std::make_unique<Handles>();
  CURL* easy = curl_->easy;
  ServerUrl url = config.server;
  if (url.tls && !config.tls_server_name.empty()) {
    curl_->connect_to = header_list({"::" + url.address.text()});
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, curl_->connect_to.get());
    url.address.host = config.tls_server_name;
  }
  curl_->origin = url.text();
  curl_->proxy = proxy_for(config);
  curl_easy_setopt(easy, CURLOPT_PROXY, curl_->proxy.c_str());
  curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, curl_->error.data());
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);  // never wait for a hung name look-up
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(easy, CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_2);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 15L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 5L);
  curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, tune_socket);
  if (config.compress) curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");

  if (config.insecure || !config.authority.empty()) {  // the system's roots must not count as well
    curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  } else if (const std::string roots = environment("SSL_CERT_FILE"); !roots.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, roots.c_str());
  }
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, config.insecure ? 0L : 1L);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, config.insecure ? 0L : 2L);
  set_pem(easy, CURLOPT_CAINFO_BLOB, config.authority);
  set_pem(easy, CURLOPT_SSLCERT_BLOB, credential_->certificate);
  set_pem(easy, CURLOPT_SSLKEY_BLOB, credential_->key);
}

HttpConnection::~HttpConnection() = default;

Strings HttpConnection::common_headers() const {
  const ServerUrl& url = config_.server;
  const bool usual_port = url.address.port == (url.tls ? 443 : 80);
  Strings headers = config_.user.impersonation_headers;
  headers.push_back("Host: " + (usual_port ? url.address.bracketed_host() : url.address.text()));
  headers.push_back(fmt::format("User-Agent: spark-on-k8s/{}", version()));
  if (!credential_->authorization.empty()) headers.push_back("Authorization: " + credential_->authorization);
  return headers;
}

void HttpConnection::perform(const Request& request, const Context& context) {
  const std::string doing = fmt::format("waiting for the Kubernetes API at {} ({})", config_.server.text(),
                                        describe_request(request));
  curl_easy_setopt(curl_->easy, CURLOPT_URL, (curl_->origin + request.path).c_str());
  curl_->error[0] = '\0';
  curl_multi_add_handle(curl_->multi, curl_->easy);
  const std::stop_callback wake(context.stop(), [&] { curl_multi_wakeup(curl_->multi); });
  int running = 1;
  while (true) {
    context.check(doing);
    if (curl_multi_perform(curl_->multi, &running) != CURLM_OK || running == 0) break;
    curl_multi_poll(curl_->multi, nullptr, 0, static_cast<int>(context.remaining(10s).count()), nullptr);
  }
  const CURLMsg* done = curl_multi_info_read(curl_->multi, &running);
  const CURLcode result = done == nullptr ? CURLE_FAILED_INIT : done->data.result;
  if (result == CURLE_OK) return;

  curl_off_t connected_after = 0;
  curl_easy_getinfo(curl_->easy, config_.server.tls ? CURLINFO_APPCONNECT_TIME_T : CURLINFO_CONNECT_TIME_T,
                    &connected_after);
  const bool sent = connected_after > 0 || result == CURLE_RECV_ERROR || result == CURLE_GOT_NOTHING;
  throw ApiError(0, sent,
                 fmt::format("{} the Kubernetes API at {}{} (context {}, {}): {}",
                             sent ? "lost the connection to" : "cannot reach", config_.server.text(),
                             curl_->proxy.empty() ? ""
                                                  : " through " + redact(contains(curl_->proxy, "://")
                                                                             ? curl_->proxy
                                                                             : "http://" + curl_->proxy),
                             config_.context_name, describe_request(request),
                             curl_->error[0] != '\0' ? curl_->error.data() : curl_easy_strerror(result)));
}

Response HttpConnection::send(const Request& request, const Context& context) {
  Strings headers = common_headers();
  headers.insert(headers.end(), {"Accept: application/json, */*", "Expect:"});
  CURL* easy = curl_->easy;
  curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
  if (!request.body.empty()) {
    headers.emplace_back("Content-Type: application/json");
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.data());
  }
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  // libcurl silently resends a request whose reused connection dies, and a create must not be repeated.
  curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, request.method == "POST" ? 1L : 0L);
  const HeaderList list = header_list(headers);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, list.get());
  Download download{easy, request};
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &download);
  try {
    perform(request, context);
  } catch (...) {
    curl_multi_remove_handle(curl_->multi, easy);
    if (download.failure) std::rethrow_exception(download.failure);
    throw;
  }
  curl_multi_remove_handle(curl_->multi, easy);

  Response response{status_of(easy), std::move(download.body), std::nullopt};
  curl_header* header = nullptr;
  if (curl_easy_header(easy, "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
    response.retry_after = parse_integer(header->value);
  }
  return response;
}

Response HttpConnection::upgrade(const std::string& path, const Strings& headers, const Context& context) {
  curl_easy_setopt(curl_->easy, CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(curl_->easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
  perform({.path = path}, context);

  const auto await = [&](std::optional<std::size_t> moved, short event) {
    if (!moved)
      throw ApiError(0, false, "the Kubernetes API closed the connection while opening a port-forward");
    context.check("opening a port-forward");
    pollfd ready{socket(), event, 0};
    if (*moved == 0) poll(&ready, 1, 50);
    return *moved;
  };
  const std::string request = fmt::format("GET {}{} HTTP/1.1\r\n{}\r\n{}\r\n\r\n", config_.server.path_prefix,
                                          path, join(common_headers(), "\r\n"), join(headers, "\r\n"));
  for (std::string_view rest = request; !rest.empty();) rest.remove_prefix(await(write_some(rest), POLLOUT));

  std::string received;
  std::array<char, 4096> buffer{};
  const auto read_until = [&](const auto& enough) {
    while (!enough() && received.size() < 65536) {
      received.append(buffer.data(), await(read_some(buffer.data(), buffer.size()), POLLIN));
    }
  };
  read_until([&] { return contains(received, "\r\n\r\n"); });
  const std::string head = received.substr(0, received.find("\r\n\r\n"));
  received.erase(0, head.size() + 4);
  const Strings status_line = split(head.substr(0, head.find('\r')), ' ');
  Response response{
      static_cast<int>(status_line.size() > 1 ? parse_integer(status_line[1]).value_or(502) : 502), "",
      parse_integer(header_value(head, "retry-after"))};
  if (response.status == 101) {
    read_ahead_ = std::move(received);
  } else {
    const auto length = parse_integer(header_value(head, "content-length")).value_or(0);
    read_until([&] { return std::ssize(received) >= length; });
    response.body = std::move(received);
  }
  return response;
}

int HttpConnection::socket() const {
  curl_socket_t fd = CURL_SOCKET_BAD;
  curl_easy_getinfo(curl_->easy, CURLINFO_ACTIVESOCKET, &fd);
  return fd;
}

std::optional<std::size_t> HttpConnection::read_some(char* buffer, std::size_t size) {
  std::size_t count = read_ahead_.copy(buffer, size);
  read_ahead_.erase(0, count);
  if (count > 0) return count;
  const CURLcode result = curl_easy_recv(curl_->easy, buffer, size, &count);
  if (result == CURLE_AGAIN) return 0;
  return result == CURLE_OK && count > 0 ? std::optional(count) : std::nullopt;
}

std::optional<std::size_t> HttpConnection::write_some(std::string_view bytes) {
  std::size_t count = 0;
  const CURLcode result = curl_easy_send(curl_->easy, bytes.data(), bytes.size(), &count);
  if (result == CURLE_AGAIN) return 0;
  return result == CURLE_OK ? std::optional(count) : std::nullopt;
}

}  // namespace sok::kube
