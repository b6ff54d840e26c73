#pragma once

#include "base/json.h"
#include "image/requirements.h"

namespace sok::image {

// The oldest pandas, pyarrow and numpy that this Spark's PySpark accepts. An unknown Spark gets the newest.
const StringMap& pyspark_minimums(const std::string& spark_version);

// "4.3" for apache/spark:4.3.0-python3; empty if the tag does not say.
std::string spark_version_in_tag(const std::string& image);

void refuse_pins_below_minimums(const Requirements& requirements, const std::string& spark_image);

}  // namespace sok::image
