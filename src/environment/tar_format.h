#pragma once

#include <memory>

#include "base/files.h"
#include "environment/member.h"

// A layer as a zstd-compressed GNU tar archive, whose names are bytes in any locale. It has no times and no
// owners, so the same members give the same file.
namespace sok::python {

std::unique_ptr<MemberSink> tar_writer(const Path& path);
void read_tar(const Path& path, MemberSink& sink);

}  // namespace sok::python
