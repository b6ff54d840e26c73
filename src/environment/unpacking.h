#pragma once

#include <memory>

#include "base/files.h"
#include "environment/member.h"

// The rule for what may be unpacked. The extension's LayerFolder has the same, and both run the cases in
// tests/unit/fixtures/layers.
//  - A name starts at the folder, even with a leading slash, and has no "..". Only real folders are above it.
//  - A link's target is relative, and has ".." only at its start and no more often than the link is deep.
//    So it climbs only through real folders, and no other link, earlier or later, can lead it outside.
//  - Nothing is replaced, but a file by a file.
namespace sok::python {

bool link_stays_inside(const std::string& name, const std::string& target);

// Adds members to `folder`, readable for all, since an image's user is not the one who made its files.
std::unique_ptr<MemberSink> folder_writer(const Path& folder, const Context& context);

}  // namespace sok::python
