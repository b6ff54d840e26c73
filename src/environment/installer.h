#pragma once

#include "environment/uv.h"

namespace sok::python {

// The programs that a resolution runs: uv, and the Python that writes its input and reads its result.
class Installer {
 public:
  Installer() = default;
  Installer(const Installer&) = delete;
  Installer& operator=(const Installer&) = delete;
  virtual ~Installer() = default;

  virtual Captured pip(const std::string& command, const Requirements& requirements, const Target& target,
                       const Path& folder, const Strings& options) = 0;
  virtual std::vector<Distribution> installed_in(const Path& folder) = 0;
  virtual StringMap write_stand_ins(const std::vector<Distribution>& packages, const Path& folder) = 0;
};

class UvInstaller : public Installer {
 public:
  UvInstaller(const Installation& local, Context context) : local_(local), context_(std::move(context)) {}

  Captured pip(const std::string& command, const Requirements& requirements, const Target& target,
               const Path& folder, const Strings& options) override {
    return run_uv_pip(local_, command, requirements, target, folder, options, context_);
  }
  std::vector<Distribution> installed_in(const Path& folder) override {
    return describe(local_.executable, {folder}, {}, context_).distributions;
  }
  StringMap write_stand_ins(const std::vector<Distribution>& packages, const Path& folder) override {
    return python::write_stand_ins(local_.executable, packages, folder, context_);
  }

 private:
  const Installation& local_;
  Context context_;
};

}  // namespace sok::python
