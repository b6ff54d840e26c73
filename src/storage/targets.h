#pragma once

#include "base/files.h"

// Putting what was fetched in its place on this machine, whole or not at all.
namespace sok::storage {

// A model's folder has folders of its own. Data has only those of its partitions.
enum class Content { data, model };

// Throws unless everything at `target` is named as Spark names what it writes.
void check_only_sparks_files(const Path& target, Content content);

// A hidden place on the target's file system, for a download. What is left there goes with this object.
class Landing {
 public:
  explicit Landing(Path target);
  Landing(const Landing&) = delete;
  Landing& operator=(const Landing&) = delete;
  ~Landing();

  // It does not exist yet.
  [[nodiscard]] Path path() const { return folder_ / "new"; }

  enum class Placement { as_new, replace, add, replace_partitions };
  // If a step fails, the earlier ones are undone.
  void place(Placement placement);

 private:
  void plan_moves(const Path& from, const Path& to, Placement placement);

  Path target_;
  Path folder_;
  std::vector<std::pair<Path, Path>> moves_;
};

}  // namespace sok::storage
