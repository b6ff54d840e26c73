#include <gmock/gmock.h>

#include "image/comparison.h"

namespace sok::image {
namespace {

std::string said_of(const std::string& item, const std::string& spark, const Client& client) {
  Survey survey;
  survey.spark_version = spark;
  survey.python_version = "3.10.12";
  const std::vector<Check> checks = compare(survey, client);
  return std::ranges::find(checks, item, &Check::item)->message;
}

TEST(ImageAdvice, OffersTheImagesPythonOnlyIfAClientRunsOnIt) {
  EXPECT_THAT(said_of("Python", "4.2.1", {"3.12.1", "4.2.1"}),
              testing::HasSubstr("; use a 3.10 client, or "));
  EXPECT_THAT(said_of("Python", "4.3.0", {"3.12.1", "4.3.0"}),
              testing::EndsWith("; build the image with --python-version 3.12"));
}

TEST(ImageAdvice, ReplacesThePySparkPackageThatIsInstalled) {
  Client client{"3.10.1", "4.0.1"};
  EXPECT_THAT(said_of("Spark", "4.1.2", client), testing::EndsWith("install 'pyspark-client==4.1.*'"));
  client.pyspark_package = "pyspark";
  EXPECT_THAT(said_of("Spark", "4.1.2", client), testing::EndsWith("install 'pyspark==4.1.*'"));
}

}  // namespace
}  // namespace sok::image
