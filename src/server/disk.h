#pragma once

#include "kube/api.h"
#include "plan/config.h"
#include "server/name_store.h"
#include "server/progress.h"

// The claim that a name makes for its disk. It has no owner, so it outlives every server.
namespace sok::server {

// Gives the name of the recorded claim, or of a new one.
std::string ensure_disk(kube::Api& api, const NameStore& store, const plan::ServerConfig& config,
                        Progress& progress, const Context& context);

// Deletes the recorded claim, on the condition of its UID, and forgets it.
void delete_disk(kube::Api& api, const NameStore& store, const DiskRecord& disk, const Context& context);

// False where the cluster gives each pod a group for its volumes, as OpenShift does, which refuses any other.
bool needs_disk_group(kube::Api& api, plan::ServerConfig config, const std::string& app_id,
                      const Context& context);

}  // namespace sok::server
