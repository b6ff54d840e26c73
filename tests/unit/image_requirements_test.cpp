#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "image/minimums.h"
#include "image/recipe.h"
#include "image/version.h"

namespace sok::image {
namespace {

std::string rewritten(const std::string& text) { return parse_requirements(text, "r.txt").text(); }

std::string requirements_refusal(const std::string& text, const std::string& spark_image = "spark:4.1.2") {
  try {
    refuse_pins_below_minimums(parse_requirements(text, "r.txt"), spark_image);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST(ImageVersion, APinAcceptsOtherSpellingsOfItsVersion) {
  for (const auto& [pinned, found] : StringMap{{"1.0", "1.0.0"},
                                               {"2.5.1", "2.5.1+cu121"},
                                               {"1.0-1", "1.0.post1"},
                                               {"V1.0-Alpha", "1.0a0"},
                                               {"2025.02", "2025.2"},
                                               {"1.0c1-dev", "1.0rc1.dev0"}}) {
    EXPECT_TRUE(pin_accepts(pinned, found)) << pinned;
  }
  for (const auto& [pinned, found] : StringMap{{"1.1", "1.10"},
                                               {"2.9.0", "2.9.0.post0"},
                                               {"2+cpu", "2+cu121"},
                                               {"1!1", "1"},
                                               {"3", "3rc1"},
                                               {"x", "x"}}) {
    EXPECT_FALSE(pin_accepts(pinned, found)) << pinned;
  }
}

TEST(ImageRequirements, ReadsWhatPipUsersWrite) {
  const std::string hash = "sha256:" + std::string(64, 'a');
  const StringMap cases = {
      {"# top\r\n\r\n  a == 1.0\t# why\r\nb===2\rc (==3)", "a==1.0\nb==2\nc==3\n"},
      {"a [x, y]==1;python_version<'3.11'", "a[x,y]==1 ; python_version<'3.11'\n"},
      {"a==1 ; (os_name == 'a' or 'b' not in sys_platform) and extra != \"\"",
       "a==1 ; (os_name == 'a' or 'b' not in sys_platform) and extra != \"\"\n"},
      {"a==1 \\\n  --hash=" + hash + " \\ \n  --hash " + hash + "\n  # via b\n",
       "a==1 \\\n    --hash=" + hash + " \\\n    --hash=" + hash + "\n"},
      {"# C:\\\na==1\nA==1.0\nb\\\n==2\\", "a==1\nb==2\n"},
      {"a==1;os_name=='a'\na==2;os_name=='b'", "a==1 ; os_name=='a'\na==2 ; os_name=='b'\n"},
      {"--extra-index-url=https://example.com/cu121\n--pre\ntorch==2.5.1+cu121\npyspark_client==4.1.2",
       "--extra-index-url https://example.com/cu121\ntorch==2.5.1+cu121\n"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(rewritten(text), expected);
    EXPECT_EQ(rewritten(expected), expected);
  }
}

TEST(ImageRequirements, NamesTheLineAndTheCauseOfARefusal) {
  const std::string hash = " --hash=sha256:" + std::string(64, 'a');
  const StringMap cases = {
      {"\n\na", "r.txt:3: \"a\" is not pinned"},
      {"a==1.*", "is not pinned"},
      {"a~=1.0", "is not pinned"},
      {"a==1,<2", "is not pinned"},
      {"a=1=py312_0", "as conda writes it"},
      {"a==latest", "no valid version"},
      {"a==1 b==2", "no valid version"},
      {"\x1b[32ma==1", "holds control characters"},
      {"a==1#why", "a space before its comment"},
      {"pip install a==1", "is not a requirement"},
      {"a @ file:///work/a", "is a URL or a path"},
      {"a==1 ; python_version", "no valid marker"},
      {"a==1 ; b==2", "no valid marker"},
      {"a==1 ; (os_name == 'a'", "no valid marker"},
      {"a_b==1\nA.B==2", "r.txt:2: A.B==2 contradicts a_b==1 at r.txt:1"},
      {"a==1" + hash + "\nb==1", "r.txt:2: b==1 has no --hash"},
      {"--require-hashes\na==1", "has no --hash"},
      {"a==1\n" + hash, "--hash stands alone"},
      {"a==1 --hash=md5:00", "is not sha256"},
      {"a==1 --no-binary a", "only --hash may follow"},
      {"-r local.txt", "cannot be followed"},
      {"-e .", "needs a build from source"},
      {"-c limits.txt", "pins nothing by itself"},
      {"-f ./wheels", "give --wheels"},
      {"--upgrade", "is no option"},
      {"a==" + std::string(3000, '1'), "over the limit"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(requirements_refusal(text), testing::HasSubstr(cause));
}

TEST(ImageRequirements, NeverKeepsOrRepeatsALogin) {
  for (const char* line :
       {"-i https://me:hunter2@example.com/simple", "--extra-index-url=https://hunter2@example.com",
        "a @ git+https://me:hunter2@example.com/a.git"}) {
    EXPECT_THAT(requirements_refusal(line),
                testing::AllOf(testing::StartsWith("r.txt:1"), testing::Not(testing::HasSubstr("hunter2"))));
  }
}

TEST(ImageMinimums, FollowTheSparkVersionInTheTag) {
  EXPECT_EQ(requirements_refusal("pandas==2.1.4", "apache/spark:4.0.1-python3"), "");
  EXPECT_THAT(requirements_refusal("Pandas==2.1.4"), testing::HasSubstr("PySpark 4.1 needs pandas 2.2.0"));
  EXPECT_THAT(requirements_refusal("numpy==1.9.3"), testing::HasSubstr("needs numpy 1.22"));
  EXPECT_EQ(requirements_refusal("pyarrow==15"), "");
  EXPECT_THAT(requirements_refusal("pyarrow==17.0.0", "example.com:4000/spark"),
              testing::HasSubstr("names no Spark version"));
  EXPECT_EQ(requirements_refusal("numpy==1.21.6;python_version<'3.8'\nnumpy==2.0;python_version>='3.8'"), "");
  EXPECT_EQ(requirements_refusal(default_requirements().text(), "spark"), "");
}

}  // namespace sok::image
