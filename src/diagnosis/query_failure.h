#pragma once

#include "base/message.h"

namespace sok::diagnosis {

// Spark's message for a failed query. If it failed for want of memory or disk, the option to raise is added, and
// stands in place of the settings that Spark names.
Message explain_query_failure(const std::string& spark_message);

}  // namespace sok::diagnosis
