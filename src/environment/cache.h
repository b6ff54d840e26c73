#pragma once

#include "base/files.h"

namespace sok::python {

// A file in the user's cache, which may not exist yet. What has not been asked for in 30 days is removed.
Path cached(const std::string& name);

// An empty folder in that cache, which goes with this object. uv can link its files there.
class WorkFolder {
 public:
  WorkFolder();
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder();
  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace sok::python
