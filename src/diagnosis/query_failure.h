#pragma once

#include "base/message.h"

namespace sok::diagnosis {

// Spark's message for a failed query. If an option would cure it, as for a lack of memory or a connector,
// that is added, and stands in place of the settings that Spark names.
Message explain_query_failure(const std::string& spark_message, const std::string& spark_version);

}  // namespace sok::diagnosis
