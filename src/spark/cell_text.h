#pragma once

#include <string>

#include "spark/query.h"

namespace sok::spark {

struct Rendering {
  std::string expression;
  CellKind kind;
};

// The SQL that turns a column of this type into text.
Rendering render(const wire::DataType& type, const std::string& column);

}  // namespace sok::spark
