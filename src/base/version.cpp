#include "base/version.h"

namespace sok {

std::string_view version() { return SOK_VERSION; }

}  // namespace sok
