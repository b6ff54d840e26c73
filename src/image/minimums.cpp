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

}  // namespace sok::image
