#pragma once

#include "base/message.h"

namespace sok::bridge {

// Options as keywords, and actions as calls of the Python package.
class PythonWords : public Vocabulary {
 public:
  // `session()` takes executors=2, where ConnectServerConfig takes executor_instances.initial.
  enum class Nesting { short_keywords, config_fields };
  Nesting nesting = Nesting::config_fields;

  [[nodiscard]] std::string option(const OptionName& option) const override;
  [[nodiscard]] std::string action(const Action& action) const override;
};

}  // namespace sok::bridge
