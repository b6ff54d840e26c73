#pragma once

#include <string>

#include "base/json.h"

// Adding to a pod's manifest. Each of these acts on Spark's own container.
namespace sok::plan {

Json& main_container(Json& pod);
void add_variable(Json& pod, const std::string& name, std::string_view value);
// `source` is SECRET:KEY.
void add_secret_variable(Json& pod, const std::string& name, const std::string& source,
                         bool optional = false);
void add_mount(Json& pod, const std::string& name, const std::string& path, const char* type,
               const Json& source, bool read_only = false);
// Keeps `content` in an annotation, and gives the projection that shows it as a file.
Json annotation_file(Json& pod, const std::string& file, std::string_view content);

}  // namespace sok::plan
