#pragma once

#include "base/json.h"

namespace sok::plan {

// The YAML reader keeps `0400` and `True` as text and reads `5` as a number, whatever the Pod's field takes.
// Left so, the API would refuse a driver, and Spark would read an executor's "0400" as four hundred.
Json with_pod_field_types(Json patch);

}  // namespace sok::plan
