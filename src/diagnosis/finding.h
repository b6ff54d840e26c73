#pragma once

#include <string>
#include <vector>

#include "base/message.h"
#include "base/text.h"

namespace sok::diagnosis {

enum class Severity { info, warning, error };

// The object that a finding is about.
struct Subject {
  std::string role;  // driver or executor
  std::string name;
  std::string kind = "Pod";
};

struct Finding {
  // Looks up the code's summary and next step, and makes the evidence safe to show.
  Finding(std::string finding_code, Subject about, std::string_view raw_evidence);

  std::string code;
  Severity severity = Severity::error;
  bool fatal = false;  // no amount of waiting will heal it
  Subject subject;
  std::string summary;
  std::string evidence;
  Message next_step;
};

using Findings = std::vector<Finding>;

const char* name_of(Severity severity);
Strings finding_codes();

}  // namespace sok::diagnosis
