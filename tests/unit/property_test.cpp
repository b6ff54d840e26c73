#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <regex>

#include "base/address.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/redact.h"
#include "base/times.h"
#include "base/yaml.h"
#include "kube/names.h"
#include "plan/layout.h"
#include "plan/values.h"
#include "spark/profile.h"
#include "spark/script.h"

namespace sok {
namespace {

// The seed is fixed, so that a failure repeats. RC_PARAMS="seed=N max_success=N" tries other cases.
void check_property(const std::function<void()>& property) {
  setenv("RC_PARAMS", "seed=20 max_success=300", 0);
  const auto result = rc::detail::checkTestable(property);
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ADD_FAILURE() << message.str();
}

std::int64_t some_number(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

std::string some_of(const Strings& choices) { return choices[some_number(0, std::ssize(choices) - 1)]; }

std::string some_text(const Strings& pieces, std::int64_t most) {
  std::string text;
  for (std::int64_t count = some_number(0, most); count > 0; --count) text += some_of(pieces);
  return text;
}

// With long runs, so that the limits on length come into play.
std::string some_name() {
  return some_text(
      {"a", "z", "0", "-", "ab1", ".", "_", "A", "/", "é", std::string(30, 'x'), std::string(61, 'y')}, 6);
}

std::string some_awkward_text() {
  return some_text(
      {"a",    "on",       "null",     "~",      "007",    "1.10",   " ",  "\n", "\r",
       "\t",   "\"",       "'",        "\\",     "$",      "$(A)",   "(",  ")",  "%",
       "#",    ": ",       "- ",       "&",      "*",      "!",      "<<", "{",  "\x1b",
       "\x7f", "\xc2\x85", "\xc2\x9b", "\u00a0", "\u2028", "\ufeff", "é",  "😀",  std::string(1, '\0')},
      8);
}

std::optional<Json> read_value(Json (*reader)(const Json&), const Json& value) {
  try {
    return reader(value);
  } catch (const plan::values::Invalid&) {
    return std::nullopt;
  }
}

// As the kubelet does it, with every variable defined as "?".
std::string kubelet_expansion(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool reference = text.substr(i).starts_with("$(") && contains(text.substr(i), ")");
    result += reference ? '?' : text[i];
    if (reference) {
      i = text.find(')', i);
    } else if (text.substr(i).starts_with("$$")) {
      ++i;
    }
  }
  return result;
}

}  // namespace

TEST(Property, NamesAgreeWithKubernetesPatterns) {
  const std::string part = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
  const std::regex label(part);
  const std::regex subdomain(part + "(\\." + part + ")*");
  const std::regex value("([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?");
  check_property([&] {
    const std::string name = some_name();
    RC_ASSERT(kube::is_dns_label(name) == (name.size() <= 63 && std::regex_match(name, label)));
    RC_ASSERT(kube::is_dns_subdomain(name) == (name.size() <= 253 && std::regex_match(name, subdomain)));
    RC_ASSERT(kube::is_label_value(name) == (name.size() <= 63 && std::regex_match(name, value)));
    RC_ASSERT(kube::is_label_key("example.com/" + name) == (!name.empty() && kube::is_label_value(name)));
  });
}

TEST(Property, EveryServerNameGivesValidObjectNames) {
  check_property([] {
    const std::string name = "a" + some_text({"b", "7", "-", "--", "cdefgh"}, 10) + "z";
    const std::string id = plan::random_app_id(name);
    RC_ASSERT(plan::is_server_name(name) && !contains(id, "--"));
    for (const auto& made : {id, plan::driver_pod_name(id), plan::connect_service_name(id)})
      RC_ASSERT(plan::is_server_name(made));
  });
}

TEST(Property, AQuantityIsTheSameInEveryUnit) {
  check_property([] {
    const std::int64_t count = some_number(1, 1024);
    const std::string digits = std::to_string(count);
    RC_ASSERT(kube::parse_quantity(digits + "Gi") == kube::parse_quantity(std::to_string(count << 30)));
    RC_ASSERT(kube::parse_quantity(digits + "e3") == kube::parse_quantity(digits + "k"));
    RC_ASSERT(!kube::parse_quantity(digits + some_of({"K", "gi", " ", "e3k", "Mi ", "e", ",5", "e999"})));
    RC_ASSERT(plan::values::memory(digits + some_of({"g", "G", "Gi", "gb", " GiB"})) == count * 1024);
    RC_ASSERT(plan::values::memory(digits + some_of({"", "m", "Mi", "MB"})) == count);
    RC_ASSERT(plan::values::cpu(fmt::format("{}.{:03}", count / 1000, count % 1000)) ==
              plan::values::cpu(digits + "m"));
    RC_ASSERT(parse_duration(digits + "h" + digits + "s") == count * 3601);
    RC_ASSERT(parse_duration(format_duration(count * 60)) == count * 60);
  });
}

// A stored server's options are read again by the next command.
TEST(Property, ANormalFormReadsAsItself) {
  check_property([] {
    using namespace plan::values;
    const std::string text = some_of({"0", "1", "0.", "0.0000", "512", "."}) +
                             some_text({"0", "1", "5", "25", ".", "m", "g", "e", "h", "-"}, 2);
    for (const auto reader : {cpu, whole_cpu, memory, heap, ratio, task_gpus, seconds, port}) {
      if (const auto normal = read_value(reader, text)) RC_ASSERT(read_value(reader, *normal) == normal);
    }
  });
}

TEST(Property, ATolerationFlagMeansItsFields) {
  check_property([] {
    const std::string key = some_of({"gpu", "example.com/gpu", some_name() + "k"});
    const std::string value = some_of({"", "true", "007", some_name()});
    const std::string effect = some_of({"", "NoSchedule", "NoExecute", "PreferNoSchedule", "noschedule"});
    const bool equal = some_number(0, 1) == 1;
    const auto read = read_value(plan::values::toleration,
                                 key + (equal ? "=" + value : "") + (effect.empty() ? "" : ":" + effect));
    RC_ASSERT(read.has_value() ==
              (kube::is_label_key(key) && (!equal || kube::is_label_value(value)) && effect != "noschedule"));
    if (!read) return;
    RC_ASSERT(text_at(*read, "key") == key && text_at(*read, "effect") == effect);
    RC_ASSERT(text_at(*read, "operator") == (equal ? "Equal" : "Exists"));
    RC_ASSERT(text_at(*read, "value") == (equal ? value : ""));
    RC_ASSERT(read_value(plan::values::toleration, *read) == read);
  });
}

TEST(Property, AnEndpointIsAHostAndAPortAndNothingElse) {
  const auto accepted = [](const std::string& endpoint) {
    try {
      return spark::endpoint_url(
          spark::parse_profile({{"endpoint", endpoint}}, [](const auto&) { return ""; }).address);
    } catch (const Error&) {
      return std::string();
    }
  };
  check_property([&] {
    const std::string host = some_of({"spark.example.com", "10.0.0.1", "[::1]", "[fd00::a:1]", "localhost"});
    const std::int64_t port = some_number(-100, 70'000);
    const std::string endpoint = fmt::format("sc://{}:{}", host, port);
    RC_ASSERT(accepted(endpoint) == (port >= 1 && port <= 65535 ? endpoint : ""));
    RC_ASSERT(accepted(endpoint + some_of({"/;token=", "?", "#", "@", " ", ":"}) + some_name()).empty());
    RC_ASSERT(accepted(fmt::format("sc://{}@{}:443", some_name(), host)).empty());
    RC_ASSERT(!is_loopback(some_of({"localhost", "127.0.0.1"}) + ".x" + some_name()));
  });
}

TEST(Property, TextSurvivesEachEscaping) {
  check_property([] {
    const std::string text = some_awkward_text();
    RC_ASSERT(kubelet_expansion(kube::escape_expansion(text)) == text);
    RC_ASSERT(base64_decode(base64_encode(text)) == text);
    RC_ASSERT(is_word("a" + percent_encode(text), "-._~%"));
    const Json document = {{text, Json::array({text, 7, true, nullptr, Json::object()})}};
    RC_ASSERT(parse_yaml(to_yaml(document), "f").root == document);
    const std::string url = spark::connection_string({{"h", 1}, true, "t" + text, "u" + text});
    RC_ASSERT(split(url, ';').size() == 4U && split(url, '=').size() == 4U);
    for (const char* control : {"\x1b", "\r", "\x7f", "\xc2\x9b"})
      RC_ASSERT(!contains(printable(text), control));
    RC_ASSERT(is_utf8(shorten(text, some_number(0, 10))));
  });
}

TEST(Property, NoPartOfACredentialGetsThrough) {
  // Each form, with the punctuation that a credential can hold in it.
  const std::vector<std::pair<std::string, Strings>> forms = {
      {"https://me:%@host/path", {"/", "@", ":", "+", "=", "#", "?", "&", ";", "\"", "'"}},
      {"jdbc:mysql://db/x?user=me&password=%&a=1", {"/", ":", "=", ";", "%20", "#", "'", "@"}},
      {"jdbc:sqlserver://db;password=%;a=1", {"/", ":", "=", "&", " ", "'", ",", "@"}},
      {"jdbc:sqlserver://db:1433;password=%;a=1", {"/", ":", "=", "&", " ", "'", ",", "@"}},
      {"jdbc:sqlserver://db;password={%};a=1", {";", "}}", " ", "\"", "@"}},
      {"jdbc:oracle:thin:me/%@db:1521:x", {"/", "#", "$", "@", "="}},
      {"-Da=1 -Dstore.password=% -Db=2", {"/", ":", "=", ";", "&", ",", "\\ ", "\"", "@"}},
      {"-Dstore.password=\"%\" -Db=2", {" ", "\\\"", "'", ";", "\n", "@"}},
      {"https://a.blob.core.windows.net/c?sv=1&sig=%&sp=r", {"/", "+", "=", "%2B"}},
      {"{\"secret_key\": \"%\"}", {" ", "\\\"", "\\\\", ",", "}", "@", ":"}},
      {"Authorization: Bearer %\n", {".", "-", "=", "/"}}};
  check_property([&] {
    const auto& [form, marks] = forms[some_number(0, std::ssize(forms) - 1)];
    std::string credential = "Q";
    for (std::int64_t count = some_number(0, 4); count > 0; --count) credential += some_of(marks) + "Q";
    const std::string text =
        some_of({"", "error: ", "x=1 ", "see https://docs/a "}) + replace_all(form, "%", credential);
    RC_LOG() << text << " -> " << redact(text);
    RC_ASSERT(!contains(redact(text), "Q"));
    RC_ASSERT(!contains(dump(redact_fields(Json::array({"spark.x=" + text}))), "Q"));
  });
}

TEST(Property, AScriptSplitsAlikeWithEachKindOfLineEnd) {
  check_property([] {
    const std::string kind = some_of({"\n", "\r\n", "\r", ""});  // the last mixes them
    int line = 1;
    const auto with_ends = [&](const std::string& text) {
      std::string result;
      for (const char c : text) {
        line += c == '\n' ? 1 : 0;
        // The space keeps a CR and the LF of the next line from being one end.
        result += c != '\n' ? std::string(1, c) : (kind.empty() ? some_of({"\n", "\r\n", "\r "}) : kind);
      }
      return result;
    };
    const Strings gaps = {" ", "\n", "-- a; 'b\n", "--\n", "/* ;\n-- */"};
    const Strings parts = {" x", " ';\n--'", " `--;`", "\n y", " -- ;\"\n z", " /* ;\n */ w", " $$;\n$$"};
    std::string script;
    std::vector<std::pair<int, std::string>> expected;
    for (std::int64_t count = some_number(1, 6); count > 0; --count) {
      script += with_ends(some_text(gaps, 4));
      const int first_line = line;
      const std::string body = "SELECT" + some_text(parts, 5);
      expected.emplace_back(first_line,
                            with_ends(some_number(0, 3) == 0 ? "BEGIN\n" + body + "; -- c\nEND" : body));
      script += expected.back().second + ";";
    }
    std::vector<std::pair<int, std::string>> found;
    for (const spark::Statement& each : spark::split_script(script + with_ends(some_text(gaps, 3))))
      found.emplace_back(each.line, each.text);
    RC_ASSERT(found == expected);
  });
}

}  // namespace sok
