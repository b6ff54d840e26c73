#pragma once

#include <string_view>

// Files that a server's pods get, embedded at build time.
namespace sok::driver {

// The extension, gzipped.
std::string_view extension_jar_base64();

// Each runs before its role's JVM when BASH_ENV names it. The driver's unpacks that jar onto the classpath.
std::string_view driver_bootstrap_script();
std::string_view executor_bootstrap_script();

// Has a driver keep its classes on the disk, for the next one.
std::string_view class_archive_script();

// Starts a session's Python, after making its environment in that pod.
std::string_view python_launcher_script();

// Fails when the driver has left no heartbeat.
std::string_view liveness_script();

// Spark's resource discovery script for executors with GPUs.
std::string_view gpu_discovery_script();

}  // namespace sok::driver
