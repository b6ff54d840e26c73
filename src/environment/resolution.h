#pragma once

#include "environment/installer.h"
#include "environment/manifest.h"

namespace sok::python {

// Chooses packages for a target, with uv. A package that the image has stays the image's. One that the
// notebook has is copied from there if it can run on the target, so no index hears of it. The rest are
// fetched.
class Resolution {
 public:
  // `image` counts only if its Python is the target's.
  Resolution(const Installation& notebook, const Installation& image, Target target, Installer& installer,
             Context context);

  // These win over the notebook's versions, and over those that were added before.
  void add_by_user(const Requirements& requirements);
  // By name, at the notebook's versions.
  void add(const Strings& names);

  // All that were added, with what they need, each packed in the cache.
  [[nodiscard]] std::vector<Part> packages() const;

 private:
  struct Candidate {
    enum Source : std::uint8_t { spark, image, notebook, unusable, index, fetched } source;
    Distribution distribution;
    std::string layer{};
    bool forced = false;    // even against what another package says that it needs
    bool released = false;  // so that uv may take another version
    bool chosen = false;
  };

  void choose(const Requirements& requirements, bool by_user);
  [[nodiscard]] Json install(const Requirements& requirements, bool by_user);
  [[nodiscard]] Strings describe_candidates(const Path& folder, bool by_user) const;
  bool give_way(const std::string& complaint, bool by_user);
  [[noreturn]] void refuse(const std::string& complaint) const;
  void check_same_code(const Distribution& fetched) const;
  [[nodiscard]] bool comes_from_pypi(const Distribution& fetched) const;

  const Installation& notebook_;
  Target target_;
  Installer& installer_;
  Context context_;
  std::map<std::string, Candidate> candidates_;
};

// The image's Spark brings these, or only a notebook needs them.
const Strings& packages_never_sent();

}  // namespace sok::python
