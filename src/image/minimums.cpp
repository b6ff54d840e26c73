#include "image/minimums.h"

#include "base/error.h"
#include "image/version.h"
#include "plan/connectors.h"

namespace sok::image {

const StringMap& pyspark_minimums(const std::string& spark_version) {
  static const StringMap kSpark40 = {{"numpy", "1.21"}, {"pandas", "2.0.0"}, {"pyarrow", "11.0.0"}};
  static const StringMap kSpark41 = {{"numpy", "1.22"}, {"pandas", "2.2.0"}, {"pyarrow", "15.0.0"}};
  static const StringMap kSpark43 = {{"numpy", "1.23.2"}, {"pandas", "2.2.0"}, {"pyarrow", "18.0.0"}};
  if (minor_release(spark_version) == "4.0") return kSpark40;
  return minor_release(spark_version) == "4.1" ? kSpark41 : kSpark43;
}

void refuse_pins_below_minimums(const Requirements& requirements, const std::string& spark_image) {
  const std::string spark = plan::spark_version_in_tag(spark_image);
  for (const auto& [key, minimum] : pyspark_minimums(spark)) {
    // A lock file for many Pythons has old pins under markers, which only the image can judge.
    const Pin* newest = nullptr;
    for (const Pin& pin : requirements.pins) {
      if (pin.key() == key && (newest == nullptr || is_older(newest->version, pin.version))) newest = &pin;
    }
    if (newest == nullptr || !is_older(newest->version, minimum)) continue;
    fail_usage(
        "{}: {} is too old: {} needs {} {} or later", newest->place, newest->text(),
        spark.empty() ? "the image's tag names no Spark version, and the newest PySpark" : "PySpark " + spark,
        key, minimum);
  }
}

}  // namespace sok::image
