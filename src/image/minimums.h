#pragma once

#include "base/json.h"
#include "image/requirements.h"

namespace sok::image {

// The oldest pandas, pyarrow and numpy that this Spark's PySpark accepts. An unknown Spark gets the newest.
const StringMap& pyspark_minimums(const std::string& spark_version);

void refuse_pins_below_minimums(const Requirements& requirements, const std::string& spark_image);

}  // namespace sok::image
