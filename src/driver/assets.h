#pragma once

#include <string_view>

// Files that travel in a pod's manifest, embedded at build time.
namespace sok::driver {

// The write guard and idle stop, for the driver's SPARK_ON_K8S_EXTENSION variable.
std::string_view extension_jar_base64();

// Unpacks that jar onto the driver's classpath when BASH_ENV names it.
std::string_view bootstrap_script();

// Spark's resource discovery script for executors with GPUs.
std::string_view gpu_discovery_script();

}  // namespace sok::driver
