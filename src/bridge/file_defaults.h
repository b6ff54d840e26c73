#pragma once

#include <sys/types.h>

#include <stop_token>

#include "base/descriptor.h"

namespace sok::bridge {

// Gives this process the caller's working folder and umask for as long as it lives. Any number that agree may
// live at once, and one that differs waits for them.
class FileDefaults {
 public:
  FileDefaults(const Descriptor& folder, mode_t mask, const std::stop_token& stop);
  FileDefaults(const FileDefaults&) = delete;
  FileDefaults& operator=(const FileDefaults&) = delete;
  ~FileDefaults();
};

}  // namespace sok::bridge
