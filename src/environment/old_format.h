#pragma once

#include <memory>

#include "base/files.h"
#include "environment/member.h"

// A layer for servers that take no tar, and on the disks that they leave. It is a zstd stream of members: `f`
// for a file, `x` for a program or `l` for a link, then its name and its content, each after a big-endian
// length of eight bytes.
namespace sok::python {

std::unique_ptr<MemberSink> old_format_writer(const Path& path);
void read_old_format(const Path& path, MemberSink& sink);

}  // namespace sok::python
