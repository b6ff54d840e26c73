#pragma once

#include <string_view>

namespace sok {

std::string_view version();

}  // namespace sok
