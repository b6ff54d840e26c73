#pragma once

#include "base/files.h"
#include "base/json.h"
#include "spark/session.h"

namespace sok::image {

// What an executor has for one line of a requirements file.
struct InstalledPackage {
  std::string name;
  std::string key{};      // the name as pip compares it
  std::string wanted{};   // such as ==1.2; empty for any version
  bool is_pinned = true;  // false for a package that only PySpark asks for
  bool satisfied = true;
  bool too_old = false;  // for PySpark
  std::string marker{};
  bool applies = true;
  std::string marker_error{};
  std::string version{};  // empty if it is not installed
  Strings modules{};
  std::string import_error{};
  Strings unmet_needs{};
};

struct Gpus {
  std::int64_t requested = 0;
  std::string for_each_task;
  Strings addresses;  // from the server's discovery script, run inside a task
  std::string discovery_error;
  Strings names;  // from nvidia-smi
};

struct Survey {
  std::string spark_version;
  std::string java_version;
  std::string python_version;
  // Where the pins came from; empty if there were none.
  std::string pins_source;
  std::vector<InstalledPackage> packages;
  Gpus gpus;
  // Whether the executor runs on the image's class-data archive; nothing if it has none.
  std::optional<bool> fast_start;
};

// The user's side. Fields are empty where there is no Python or no PySpark.
struct Client {
  std::string python_version;
  std::string pyspark_version;
  StringMap packages{};
  bool follows = false;                            // UDFs get this Python where the image has another
  std::string pyspark_package = "pyspark-client";  // or pyspark, which would stay beside it
};

// Runs tasks on one executor. Without `given` pins, it takes those that the image was built from.
Survey survey_executor(spark::Session& session, const Path& given, const Context& context);

// The versions that a local Python has of the surveyed packages.
StringMap local_versions(const std::string& python, const Survey& survey, const Context& context);

}  // namespace sok::image
