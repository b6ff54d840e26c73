#include "plan/extension.h"

#include <fmt/format.h>

#include "driver/assets.h"
#include "plan/layout.h"
#include "plan/pod_parts.h"
#include "plan/pods.h"

namespace sok::plan {
namespace {

// In MiB. The archive takes about 200.
constexpr std::int64_t kSmallestDiskForClassArchive = 4096;
// Linux limits a variable to 128 KiB.
constexpr std::size_t kBytesInVariable = 120'000;

}  // namespace

StringMap driver_files(const ServerConfig& config, const Json& executor) {
  StringMap files;
  files["bootstrap.sh"] = driver::driver_bootstrap_script();
  files["python.sh"] = driver::python_launcher_script();
  files["liveness.sh"] = driver::liveness_script();
  if (config.disk >= kSmallestDiskForClassArchive) files["class-archive.sh"] = driver::class_archive_script();
  if (!uses_template_map(config)) files["executor.json"] = dump(executor);
  return files;
}

Json extension_map_content(const StringMap& files) {
  return {{"immutable", true},
          {"data", files},
          {"binaryData", {{"extension.jar.gz", driver::extension_jar_base64()}}}};
}

Json add_extension(const ServerConfig& config, const std::string& app_id, const StringMap& files,
                   Json& driver) {
  if (!config.extension_in_pod) return Json::array({{{"configMap", {{"name", extension_map_name(app_id)}}}}});
  const std::string_view jar = driver::extension_jar_base64();
  for (std::size_t part = 0; part * kBytesInVariable < jar.size(); ++part) {
    add_variable(driver, fmt::format("{}{:02}", kExtensionVariables, part),
                 jar.substr(part * kBytesInVariable, kBytesInVariable));
  }
  Json sources = Json::array();
  for (const auto& [name, content] : files) sources.push_back(annotation_file(driver, name, content));
  return sources;
}

}  // namespace sok::plan
