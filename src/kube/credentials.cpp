#include "kube/credentials.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/files.h"
#include "base/process.h"
#include "base/times.h"
#include "kube/kubeconfig.h"

namespace sok::kube {
namespace {

constexpr std::int64_t kRereadSeconds = 60;

std::string bearer(std::string_view token) {
  if (contains(token, "\n") || printable(token) != token) {
    fail(ErrorCode::api, "the Kubernetes token holds a line break or a control character");
  }
  return token.empty() ? "" : "Bearer " + std::string(token);
}

bool gets_terminal(const ExecPlugin& plugin) {
  const bool terminal = isatty(STDIN_FILENO) != 0;
  if (plugin.interactive_mode == "Always" && !terminal) {
    fail(ErrorCode::api, "the login plugin {} needs a terminal (interactiveMode: Always)", plugin.command[0]);
  }
  return terminal && plugin.interactive_mode != "Never";
}

Captured run_plugin(const ExecPlugin& plugin, bool interactive, const Context& context) {
  Json spec = {{"interactive", interactive}};
  if (!plugin.cluster_info.is_null()) spec["cluster"] = plugin.cluster_info;

  Program program{.arguments = plugin.command, .inherit_input = interactive};
  program.variables.insert(plugin.variables.begin(), plugin.variables.end());
  program.variables["KUBERNETES_EXEC_INFO"] =
      dump({{"kind", "ExecCredential"}, {"apiVersion", plugin.api_version}, {"spec", spec}});
  try {
    return capture(program, interactive ? context.unlimited() : context);
  } catch (const SpawnError& error) {
    fail(ErrorCode::api, "the kubeconfig's login plugin: {}{}", error.message,
         error.not_found && !plugin.install_hint.empty() ? "\n" + plugin.install_hint : "");
  }
}

Json read_answer(const std::string& output) {
  Json answer = try_parse_json(output);
  try {
    return answer.is_discarded() ? parse_yaml(output, "").root : answer;
  } catch (const Error&) {
    return {};
  }
}

// The plugin's output is never quoted in an error: it may be a token.
Credential ask_plugin(const ExecPlugin& plugin, const Context& context) {
  const bool interactive = gets_terminal(plugin);
  const Captured result = run_plugin(plugin, interactive, context);
  const auto refuse = [&](const std::string& why) {
    fail(ErrorCode::api, "the login plugin {} {}", plugin.command[0], why);
  };
  if (result.exit_code != 0) refuse(fmt::format("failed with exit code {}", result.exit_code));
  const Json answer = read_answer(result.output);
  const std::string kind = text_at(answer, "kind");
  if (at(answer, "apiVersion").is_null() || (!kind.empty() && kind != "ExecCredential"))
    refuse("printed no ExecCredential");
  if (text_at(answer, "apiVersion") != plugin.api_version) {
    refuse(fmt::format("answered in {}, but the kubeconfig asks for {}", text_at(answer, "apiVersion"),
                       plugin.api_version));
  }
  Credential credential{bearer(text_at(answer, "status/token")),
                        text_at(answer, "status/clientCertificateData"),
                        text_at(answer, "status/clientKeyData"),
                        parse_rfc3339(text_at(answer, "status/expirationTimestamp")), interactive};
  if (credential.certificate.empty() != credential.key.empty())
    refuse("gave only one of certificate and key");
  if (credential.authorization.empty() && credential.key.empty())
    refuse("gave neither a token nor a certificate");
  return credential;
}

// kubectl gives a token up ten seconds early.
std::int64_t oidc_expiry(const std::string& token) {
  const Strings parts = split(token, '.');
  std::string claims = parts.size() == 3 ? replace_all(replace_all(parts[1], "-", "+"), "_", "/") : "";
  claims.append((4 - claims.size() % 4) % 4, '=');
  return std::max<std::int64_t>(number_at(try_parse_json(base64_decode(claims).value_or("")), "exp"), 0) - 10;
}

void renew_oidc_token(User& user) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(user.oidc_file, ignored)) {
    try {
      user.oidc_token = Kubeconfig({user.oidc_file}).users[user.name].text("auth-provider/config/id-token");
    } catch (const Error&) {
      // kubectl may be writing the file; the next request looks again.
    }
  }
  if (oidc_expiry(user.oidc_token) > unix_now()) return;
  fail(ErrorCode::api,
       "the kubeconfig's oidc id-token is missing or has expired; run any kubectl command, which renews it, "
       "or move to an exec plugin such as kubelogin");
}

bool is_key_of(const std::string& key_pem, const std::string& certificate_pem) {
  const auto source = [](const std::string& pem) {
    return std::unique_ptr<BIO, decltype(&BIO_free)>(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  };
  char no_passphrase = '\0';
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(source(certificate_pem).get(), nullptr, nullptr, &no_passphrase), X509_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(source(key_pem).get(), nullptr, nullptr, &no_passphrase), EVP_PKEY_free);
  const bool matches = certificate && key && X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  return matches;
}

// A file that is being replaced may be missing or empty for a moment, so what it last held stands in.
std::string read_or_keep(const std::string& path, std::string_view what, const std::string& last) {
  try {
    std::string text(trim(read_text(path, what)));
    if (text.empty()) fail_usage("{} {} is empty", what, path);
    return text;
  } catch (const Error&) {
    if (last.empty()) throw;
    return last;
  }
}

}  // namespace

bool Credentials::uses_plugin() const {
  return user_.exec && user_.token.empty() && user_.token_file.empty() && user_.basic.empty() &&
         user_.certificate.empty();
}

bool Credentials::uses_files() const { return !user_.token_file.empty() || !user_.key_file.empty(); }

void Credentials::read_files() {
  if (!user_.token_file.empty()) user_.token = read_or_keep(user_.token_file, "the token file", user_.token);
  if (user_.key_file.empty()) return;
  std::string certificate = read_or_keep(user_.certificate_file, "the client certificate", user_.certificate);
  std::string key = read_or_keep(user_.key_file, "the client key", user_.key);
  if (!is_key_of(key, certificate)) return;  // only one of the two has been replaced so far
  user_.certificate = std::move(certificate);
  user_.key = std::move(key);
}

Credential Credentials::obtain(const Context& context) {
  if (uses_plugin()) return ask_plugin(*user_.exec, context);
  read_files();
  Credential credential{bearer(user_.token), user_.certificate, user_.key, std::nullopt};
  if (uses_files()) credential.expires_at = unix_now() + kRereadSeconds;
  if (!user_.basic.empty()) {
    credential.authorization = "Basic " + base64_encode(user_.basic);
  } else if (!user_.oidc_file.empty() && user_.token.empty()) {
    if (oidc_expiry(user_.oidc_token) <= unix_now()) renew_oidc_token(user_);
    credential.expires_at =
        std::min(oidc_expiry(user_.oidc_token), credential.expires_at.value_or(INT64_MAX));
    credential.authorization = bearer(user_.oidc_token);
  }
  return credential;
}

// Another thread may hold it through a login that has no time limit.
std::unique_lock<std::mutex> Credentials::lock(const Context& context) {
  std::unique_lock held(mutex_, std::defer_lock);
  while (!held.try_lock()) context.sleep(5ms, "waiting for the login plugin");
  return held;
}

CredentialPtr Credentials::current(const Context& context) {
  const auto held = lock(context);
  if (!cached_ || (cached_->expires_at && *cached_->expires_at <= unix_now())) {
    cached_ = std::make_shared<const Credential>(obtain(context));
  }
  return cached_;
}

bool Credentials::discard(const CredentialPtr& refused, const Context& context) {
  const auto held = lock(context);
  if (cached_ == refused) cached_.reset();
  return uses_plugin() || uses_files();
}

}  // namespace sok::kube
