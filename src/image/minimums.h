#pragma once

#include "base/json.h"

namespace sok::image {

// The oldest pandas, pyarrow and numpy that this Spark's PySpark accepts. An unknown Spark gets the newest.
const StringMap& pyspark_minimums(const std::string& spark_version);

// Whether pip installs this Spark's PySpark for that Python.
bool pyspark_runs_on(const std::string& spark_version, const std::string& python_version);

}  // namespace sok::image
