#include <gtest/gtest.h>

#include "image/comparison.h"

namespace sok::image {

class ImageComparison : public testing::Test {
 protected:
  ImageComparison() {
    survey.spark_version = "4.1.2";
    survey.python_version = "3.10.12";
    survey.packages = {
        {.name = "pandas", .key = "pandas", .wanted = "==2.3.3", .version = "2.3.3", .modules = {"pandas"}}};
  }

  // Every row that is not ok.
  std::string trouble() {
    Strings rows;
    for (const Check& check : compare(survey, client)) {
      if (check.verdict != Verdict::ok) rows.push_back(verdict_name(check.verdict) + " " + check.code);
    }
    return join(rows, ", ");
  }
  InstalledPackage& pandas() { return survey.packages[0]; }

  Survey survey;
  Client client{"3.10.4", "4.1.0", {{"pandas", "2.3.3+local"}}};
};

TEST_F(ImageComparison, OnlyMinorVersionsOfSparkAndPythonMustAgree) {
  EXPECT_EQ(trouble(), "");
  client = {"3.1.0", "4.0.1", {{"pandas", "2.2.0"}}};
  EXPECT_EQ(trouble(), "warning version_skew, problem python_skew, warning package_skew");
  client.follows = true;
  EXPECT_EQ(trouble(), "warning version_skew");
  client = {};
  EXPECT_EQ(trouble(), "warning no_client");
}

TEST_F(ImageComparison, APackageGetsItsMostBasicFault) {
  pandas().unmet_needs = {"pytz"};
  EXPECT_EQ(trouble(), "warning dependency_unmet");
  pandas().too_old = true;
  EXPECT_EQ(trouble(), "problem below_minimum");
  pandas().import_error = "ImportError";
  EXPECT_EQ(trouble(), "problem import_failed");
  pandas().satisfied = false;
  EXPECT_EQ(trouble(), "problem wrong_version");
  pandas().version = "";
  EXPECT_EQ(trouble(), "problem package_missing");
  pandas().is_pinned = false;
  EXPECT_EQ(trouble(), "warning image_lacks_packages");
  pandas().applies = false;
  EXPECT_EQ(trouble(), "skipped marker_false");
}

TEST_F(ImageComparison, GpusAreJudgedAgainstWhatTheServerAskedFor) {
  survey.gpus.names = {"A100"};
  EXPECT_EQ(trouble(), "warning gpus_not_requested");
  survey.gpus.requested = 2;
  survey.gpus.addresses = {"0"};
  EXPECT_EQ(trouble(), "problem gpus_missing");
  survey.gpus.addresses = {"0", "1"};
  EXPECT_EQ(trouble(), "warning gpus_not_assigned");
  survey.gpus.for_each_task = "1";
  EXPECT_EQ(trouble(), "");
}

TEST_F(ImageComparison, AnUnusedArchiveIsPointedOut) {
  survey.fast_start = false;
  EXPECT_EQ(trouble(), "warning fast_start_unused");
}

}  // namespace sok::image
