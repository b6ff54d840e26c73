#include "kube/credentials.h"

#include <unistd.h>

#include "base/encoding.h"
#include "base/files.h"
#include "base/process.h"
#include "base/times.h"

namespace sok::kube {
namespace {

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
    fail(ErrorCode::api, "the kubeconfig's login plugin: {}{}", error.what(),
         error.not_found && !plugin.install_hint.empty() ? "\n" + plugin.install_hint : "");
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
  const Json answer = try_parse_json(result.output);
  if (text_at(answer, "kind") != "ExecCredential") refuse("printed no ExecCredential");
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

std::int64_t oidc_expiry(const std::string& token) {
  const Strings parts = split(token, '.');
  std::string claims = parts.size() == 3 ? replace_all(replace_all(parts[1], "-", "+"), "_", "/") : "";
  claims.append((4 - claims.size() % 4) % 4, '=');
  const std::int64_t expiry = number_at(try_parse_json(base64_decode(claims).value_or("")), "exp");
  if (expiry <= unix_now() + 10) {
    fail(
        ErrorCode::api,
        "the kubeconfig's oidc id-token is missing or has expired; run any kubectl command, which renews it, "
        "or move to an exec plugin such as kubelogin");
  }
  return expiry - 10;
}

}  // namespace

bool Credentials::uses_plugin() const {
  return user_.exec && user_.token.empty() && user_.token_file.empty() && user_.basic.empty() &&
         user_.certificate.empty();
}

Credential Credentials::obtain(const Context& context) const {
  if (uses_plugin()) return ask_plugin(*user_.exec, context);
  Credential credential{bearer(user_.token), user_.certificate, user_.key, std::nullopt};
  if (!user_.token_file.empty()) {
    credential.expires_at = unix_now() + 60;  // the kubelet rotates these files
    if (user_.token.empty() || access(user_.token_file.c_str(), R_OK) == 0) {
      credential.authorization = bearer(trim(read_text(user_.token_file, "the token file")));
    }
  } else if (!user_.basic.empty()) {
    credential.authorization = "Basic " + base64_encode(user_.basic);
  } else if (user_.oidc && user_.token.empty()) {
    credential.expires_at = oidc_expiry(user_.oidc_token);
    credential.authorization = bearer(user_.oidc_token);
  }
  return credential;
}

CredentialPtr Credentials::current(const Context& context) {
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock()) context.sleep(1ms, "waiting for the login plugin");
  if (!cached_ || (cached_->expires_at && *cached_->expires_at <= unix_now())) {
    cached_ = std::make_shared<const Credential>(obtain(context));
  }
  return cached_;
}

bool Credentials::discard(const CredentialPtr& refused) {
  const std::lock_guard lock(mutex_);
  if (cached_ == refused) cached_.reset();
  return uses_plugin() || !user_.token_file.empty();
}

}  // namespace sok::kube
