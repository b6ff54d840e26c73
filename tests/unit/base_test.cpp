#include <gmock/gmock.h>

#include "base/error.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/times.h"
#include "base/yaml.h"

namespace sok {
namespace {

std::string yaml_refusal(const std::string& text) {
  try {
    parse_yaml(text, "f");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += piece;
  return text;
}

}  // namespace

TEST(Redact, HidesTheWholeCredentialAndKeepsTheRest) {
  // The credential is between the « and ».
  for (const std::string marked : {
           "https://«me:p@ss»@host/x",
           "s3a://«AKIA:ab/cd+ef»@bucket/tables",
           "https://«ghp_abc»@example.com/a.git",
           "http://«me:a\"b»@proxy:3128",
           "me:«hunter2»@proxy:3128",
           "jdbc:oracle:thin:scott/«tiger»@//db:1521/x",
           "jdbc:oracle:thin:scott/«tiger»@db:1521:x",
           "jdbc:postgresql://db/x?user=me&password=«a;b»&ssl=true",
           "https://host:443/x?token=«a@b»&c=1",
           "jdbc:sqlserver://db;user=me;password=«a b&c»;encrypt=true",
           "jdbc:sqlserver://db;password=«{a;b}}c}»;encrypt=true",
           "Server=db; Pwd=«a b»; Encrypt=yes",
           "-Xmx1g -Djavax.net.ssl.keyStorePassword=«a;b&c» -Dx=1",
           "-Ddb.pass=«'a b'» -Dx=1",
           R"(-Ddb.password=«"a \" b"» -Dx=1)",
           R"(-Ddb.password=«a\ b» -Dx=1)",
           "\"-Ddb.password=«a b»\" -Dx=1",
           "'-Ddb.password=«a b»' -Dx=1",
           "https://a.blob.core.windows.net/c?sv=2022&sig=«a%2Fb%3D»&sp=r",
           "get \"https://b.example.com/k?X-Amz-Signature=«abc»\": refused",
           "AccountName=a;AccountKey=«ab/c==»;EndpointSuffix=x",
           "sc://host:443/;token=«abc» is unreachable",
           R"(Module required username="me" password=«"a b"»;)",
           R"({"user": "me", "password": «"a b"», "private_key":«"x"»})",
           R"({"conf":"{\"token\":«\"a b\"»}"})",
           "{'secret': «'a b'»}",
           "password: «hunter2»\nuser: me",
           "db.password = «hunter2»\nuser = me",
           "tool --password «hunter2» --user me",
           "OPTIONS (user 'me', password «'a b'»)",
           "Authorization: «Basic bWU6cHc=»\r\nHost: x",
           "sent Bearer «abc.def» to it",
           "-----BEGIN RSA PRIVATE KEY-----«\nabc\n-----END RSA PRIVATE KEY-----»\n",
       }) {
    std::string expected = marked;
    while (contains(expected, "«")) {
      const auto start = expected.find("«");
      expected.replace(start, expected.find("»") + std::string_view("»").size() - start, kRedacted);
    }
    EXPECT_EQ(redact(replace_all(replace_all(marked, "«", ""), "»", "")), expected);
  }
}

TEST(Redact, LeavesWhatADiagnosisNeeds) {
  for (const char* text : {
           "secret \"registry\" not found",
           "couldn't find key token in Secret spark/auth",
           "failed to fetch anonymous token: unexpected status: 401",
           "invalid username/password: unauthorized",
           "abfss://tables@account.dfs.core.windows.net/a",
           "spark:4.1.2@sha256:0123",
           "registry:5000/spark:4.1.2@sha256:0123",
           "User \"me@example.com\" cannot get pods",
           "User \"oidc:me@example.com\" cannot get pods",
           "ON a.join_key = b.join_key",
           "-Dspark.executor.cores=2 --driver-env-from-secret A",
       }) {
    EXPECT_EQ(redact(text), text);
  }
}

TEST(Redact, HidesFieldsVariablesAndArguments) {
  const Json pod =
      Json::parse(R"({"env": [{"name": "DB_PASS", "value": "a b"}, {"name": "MODE", "value": "x"}],
      "args": ["--password", "a b", "--conf", "es.net.http.auth.pass=a b"], "automountServiceAccountToken": true})");
  EXPECT_EQ(dump(redact_fields(pod)), replace_all(dump(pod), "a b", kRedacted));
}

// In quadratic time, these would take minutes.
TEST(Redact, CopesWithLongRepetitiveText) {
  for (const std::string_view piece : {"://", "a://b:c", "a=", "a@", "pwd", " "}) {
    const std::string text = repeated(piece, 300'000 / piece.size());
    EXPECT_EQ(redact(text).size(), text.size()) << piece;
  }
}

TEST(Yaml, AScalarStaysAsTyped) {
  EXPECT_EQ(
      dump(parse_yaml(
               "[on, No, 007, 1.10, 1e3, 0x1F, 1_000, 1:30, 2024-01-02, +1, -0, '5', !!str 6, 7, true, ~]",
               "f")
               .root),
      R"(["on","No","007","1.10","1e3","0x1F","1_000","1:30","2024-01-02","+1","-0","5","6",7,true,null])");
  EXPECT_EQ(dump(parse_yaml("{NULL: 1, '<<': 2, a: x?y}", "f").root), R"({"NULL":1,"<<":2,"a":"x?y"})");
}

TEST(Yaml, OwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  const Json root =
      parse_yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {z: 3, <<: [*a, *b], x: 3}", "f").root;
  EXPECT_EQ(dump(root["c"]), R"({"z":3,"x":3,"y":1})");
}

TEST(Yaml, ReadsJsonEscapes) {
  EXPECT_EQ(parse_yaml(R"(["\ud83d\uDE00 \\ud83d \u00a0\/"])", "f").root[0], "😀 \\ud83d \u00a0/");
}

TEST(Yaml, ErrorsGiveTheLineAndTheCause) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"a: 1\nb: \"open\nc: 2\n", "f:4: not valid YAML: .* quoted scalar that starts on line 2"},
           {"a:\n\tb: 1\n", "f:2: .*a tab"},
           {"a: 1\nb: \"C:\\spark\"\n", "f:2: .*single quotes"},
           {"a: 1\nb: \x01\n", "f:2: .*control characters"},
           {"a:\u00a01\nb: 2\n", "f:2: .*line 1 has a no-break space"},
           {"```yaml\na: 1\n```\n", "f:1: .*Markdown fence"},
           {"// mine\n{\"a\": 1}\n", "f:2: .*a comment starts with #"},
           {"a: 1\na: 2\n", "f:2: the key a appears twice"},
           {"a: 1\nb: !hunter2 x\n", "f:2: the value of b starts with !"},
           {"a: *hunter2\n", "f:1: the value of a starts with \\*"},
           {"a: &a [*a]\n", "f:1: a value starts with \\*"},
           {"a: {{ x }}\n", "f:1: a key must be text"},
           {"a: 1\n---\nb: 1\n", "f:3: a second document"},
           {"<<: 1\n", "f:1: << takes a mapping"},
       }) {
    EXPECT_THAT(yaml_refusal(text), testing::ContainsRegex(expected));
    EXPECT_THAT(yaml_refusal(text), testing::Not(testing::HasSubstr("hunter2")));
  }
}

TEST(Yaml, LimitsHoldExactly) {
  EXPECT_EQ(yaml_refusal(repeated("[", 64) + repeated("]", 64)), "accepted");
  EXPECT_THAT(yaml_refusal(repeated("[", 65) + repeated("]", 65)), testing::HasSubstr("64 levels"));
  EXPECT_THAT(yaml_refusal("- &a " + repeated("[", 63) + repeated("]", 63) + "\n- [*a]"),
              testing::HasSubstr("64 levels"));
  std::string keys;
  for (int i = 0; i < 10'000; ++i) keys += fmt::format("  k{}: 1\n", i);
  EXPECT_EQ(yaml_refusal(keys), "accepted");
  EXPECT_THAT(yaml_refusal(keys + "  more: 1"), testing::HasSubstr("10000 keys"));
  EXPECT_THAT(yaml_refusal("a: &a\n" + keys + "b: {more: 1, <<: *a}"), testing::HasSubstr("10000 keys"));
}

TEST(Json, DeepNestingIsDiscarded) {
  EXPECT_TRUE(try_parse_json(repeated("[", 200) + repeated("]", 200)).is_array());
  EXPECT_TRUE(try_parse_json(repeated("[", 201) + repeated("]", 201)).is_discarded());
  EXPECT_TRUE(try_parse_json("\"\\\"" + repeated("[", 300) + "\"").is_string());
}

TEST(Times, ReadsWhatKubernetesAndPeopleWrite) {
  EXPECT_EQ(parse_rfc3339("1970-01-02T00:00:00Z"), 86400);
  EXPECT_EQ(parse_rfc3339("1970-01-02T01:00:00.25+01:00"), 86400);
  EXPECT_EQ(parse_rfc3339("1970-01-02T00:00:00"), std::nullopt);
  EXPECT_EQ(parse_duration("1h30m"), 5400);
  for (const char* text :
       {"", "h", "-5", "1.5h", "30m1h", "1h30", "5ms", "99999999999999999999", "9999999999d"})
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
}

}  // namespace sok
