#include "spark/profile.h"

#include <toml++/toml.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace sok::spark {
namespace {

// The parser limits the nesting of brackets, but each dot in a key nests a level too, on the stack.
constexpr std::ptrdiff_t kMaxProfileDots = 4096;

std::optional<HostPort> parse_endpoint(std::string_view text) {
  if (!text.starts_with("sc://")) return std::nullopt;
  text.remove_prefix(5);
  if (text.ends_with('/')) text.remove_suffix(1);
  auto address = parse_host_port(text);
  if (address && address->port == 0) address->port = kDefaultPort;
  return address;
}

toml::table parse_toml(const Path& file) {
  const std::string text = read_text(file, "the profile file");
  if (std::count(text.begin(), text.end(), '.') > kMaxProfileDots)
    fail_usage("{} has more than the limit of {} dots", file.string(), kMaxProfileDots);
  try {
    return toml::parse(text, file.string());
  } catch (const toml::parse_error& error) {
    fail_usage("{}:{}: not valid TOML: {}", file.string(), error.source().begin.line, error.description());
  }
}

}  // namespace

Profile parse_profile(const Json& fields, const std::function<std::string(const std::string&)>& where) {
  // No value is quoted back: a token may have been pasted where it does not belong.
  const auto refuse = [&](const std::string& key, const std::string& why) {
    fail_usage("{}: {} {}", where(key), key, why);
  };
  const Strings keys = {"endpoint", "tls", "token_env", "user_id", "allow_insecure"};
  for (const auto& [key, value] : fields.get_ref<const Json::object_t&>()) {
    if (key == "token") refuse(key, "is not allowed; put it in a variable and name that in token_env");
    if (std::find(keys.begin(), keys.end(), key) == keys.end())
      refuse(key, "is no profile key" + suggestion(key, keys));
    if (key == "tls" || key == "allow_insecure") {
      if (!value.is_boolean()) refuse(key, "must be true or false, without quotes");
    } else if (!value.is_string() && !value.is_null()) {
      refuse(key, "must be text in quotes");
    }
  }
  Profile profile;
  const auto address = parse_endpoint(text_at(fields, "endpoint"));
  if (!address) refuse("endpoint", "must be sc://HOST:PORT, with no parameters or credentials");
  profile.address = *address;
  profile.tls = member(fields, "tls") != false;
  profile.allow_insecure = member(fields, "allow_insecure") == true;
  profile.token_env = text_at(fields, "token_env");
  profile.user_id = text_at(fields, "user_id");
  if (!profile.token_env.empty() && !is_word(profile.token_env, "_"))
    refuse("token_env", "must be a variable's name");
  if (!profile.tls && !profile.allow_insecure && !is_loopback(profile.address.host)) {
    refuse("tls",
           "= false sends everything in the clear; on a network that you trust, add allow_insecure = true");
  }
  return profile;
}

Profile read_profile(const Path& file, const std::string& name) {
  const toml::table root = parse_toml(file);
  const auto place = [&](const toml::node& node) {
    return fmt::format("{}:{}", file.string(), node.source().begin.line);
  };
  Strings names;
  for (const auto& [key, node] : root) {
    if (key.str() != "profiles" || !node.is_table()) {
      fail_usage("{}: unexpected {}; settings belong under [profiles.NAME]", place(node), key.str());
    }
    for (const auto& entry : *node.as_table()) names.emplace_back(entry.first.str());
  }
  const toml::table* table = root["profiles"][name].as_table();
  if (table == nullptr) {
    fail_usage("{} has no [profiles.{}]{}", file.string(), name,
               names.empty() ? Message() : phrase("; choose one of {} with {profile}", join(names, ", ")));
  }
  Json fields = Json::object();
  for (const auto& [key, node] : *table) {
    Json& field = fields[std::string(key.str())] = Json::array();  // stands for any type that no key takes
    if (const auto* text = node.as_string()) field = text->get();
    if (const auto* flag = node.as_boolean()) field = flag->get();
    if (fields.size() > 100) break;
  }
  return parse_profile(fields, [&](const std::string& key) {
    return place(table->contains(key) ? *table->get(key) : *table);
  });
}

Target Profile::target() const {
  return {address, tls, token_env.empty() ? "" : read_token(token_env), user_id};
}

Json Profile::to_json() const {
  return {{"endpoint", endpoint_url(address)},
          {"tls", tls},
          {"token_env", text_or_null(token_env)},
          {"user_id", text_or_null(user_id)},
          {"allow_insecure", allow_insecure}};
}

std::string read_token(const std::string& name) {
  const std::string variable = name.empty() ? kDefaultTokenVariable : name;
  std::string token(trim(environment(variable)));
  // Any other name is not quoted back: it may be the token itself.
  if (token.empty() && variable != kDefaultTokenVariable) {
    fail(ErrorCode::operation,
         "the variable that {token-env} names is not set; give a variable's name, not the token, there or in "
         "a profile's token_env");
  }
  if (token.empty())
    fail(ErrorCode::operation, "the server's token is taken from ${}, which is not set", variable);
  if (!std::all_of(token.begin(), token.end(), [](char c) { return c >= ' ' && c <= '~'; })) {
    fail(ErrorCode::operation, "the token in ${} is not printable ASCII, which gRPC requires", variable);
  }
  return token;
}

std::string endpoint_url(const HostPort& address) { return "sc://" + address.text(); }

std::string connection_string(const Target& target) {
  std::string parameters = target.tls ? ";use_ssl=true" : "";
  // Given as token=, it would make PySpark switch to TLS for any host not spelt "localhost".
  if (!target.token.empty())
    parameters += (target.tls ? ";token=" : ";authorization=Bearer%20") + percent_encode(target.token);
  if (!target.user_id.empty()) parameters += ";user_id=" + percent_encode(target.user_id);
  for (const auto& [name, value] : target.headers) parameters += ";" + name + "=" + percent_encode(value);
  return endpoint_url(target.address) + (parameters.empty() ? "" : "/" + parameters);
}

}  // namespace sok::spark
