#include "image/minimums.h"

#include "base/text.h"

namespace sok::image {

const StringMap& pyspark_minimums(const std::string& spark_version) {
  static const StringMap kSpark40 = {{"numpy", "1.21"}, {"pandas", "2.0.0"}, {"pyarrow", "11.0.0"}};
  static const StringMap kSpark41 = {{"numpy", "1.22"}, {"pandas", "2.2.0"}, {"pyarrow", "15.0.0"}};
  static const StringMap kSpark43 = {{"numpy", "1.23.2"}, {"pandas", "2.2.0"}, {"pyarrow", "18.0.0"}};
  if (minor_release(spark_version) == "4.0") return kSpark40;
  return minor_release(spark_version) == "4.1" ? kSpark41 : kSpark43;
}

bool pyspark_runs_on(const std::string& spark_version, const std::string& python_version) {
  const std::string spark = minor_release(spark_version);
  const int oldest = spark == "4.0" ? 9 : (spark == "4.1" || spark == "4.2" ? 10 : 11);
  return parse_integer(split(minor_release(python_version), '.').back()).value_or(0) >= oldest;
}

}  // namespace sok::image
