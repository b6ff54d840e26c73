#pragma once

#include <string>

#include "diagnosis/finding.h"

namespace sok::server {

// How long operations tell of their course. Calls may come from any thread.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  virtual ~Progress() = default;

  // The stage that start-up is now in. It is repeated several times a second, and ends with "ready".
  virtual void stage(const std::string& /*name*/) {}
  // How far a long transfer is, about once a second.
  virtual void transfer(const std::string& /*state*/) {}
  virtual void finding(const diagnosis::Finding& /*finding*/) {}
  virtual void note(const Message& /*message*/) {}
  virtual void warning(const std::string& /*code*/, const Message& /*message*/) {}
};

}  // namespace sok::server
