#pragma once

#include "kube/api.h"
#include "server/handle.h"

namespace sok::server {

// Verifies every identity, and only then deletes each object on the condition of its UID. Gives the
// `deletion` of the delete document, which a Failure's details hold too.
Json delete_server(kube::Api& api, const Handle& handle, const Context& context);

// Deletes this very pod, and so what it owns.
Json delete_driver(kube::Api& api, const Json& driver, const Context& context);

// False only if it is certain that the request which ended in `failure` changed nothing.
bool may_have_acted(const Failure& failure);

// Waits until the driver and all that it owned are gone, as far as the caller may look. With no UID in `run`,
// it waits for what a driver of that name has left behind.
void wait_until_gone(kube::Api& api, const Run& run, const Context& context);

}  // namespace sok::server
