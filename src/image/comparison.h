#pragma once

#include "image/survey.h"

namespace sok::image {

enum class Verdict { ok, skipped, warning, problem };
std::string verdict_name(Verdict verdict);

// One row of the report. A value is empty where there is none.
struct Check {
  std::string item;
  std::string executor;
  std::string pinned{};
  std::string local{};
  Verdict verdict = Verdict::ok;
  std::string code{};
  std::string message{};

  [[nodiscard]] Json to_json() const;
};

// A problem is what makes a UDF fail or breaks a pin; a warning is what may.
std::vector<Check> compare(const Survey& survey, const Client& client);

}  // namespace sok::image
