#pragma once

#include <functional>

#include "diagnosis/finding.h"
#include "operations/locate.h"
#include "server/inspect.h"
#include "server/listing.h"

// Operations that only ask Kubernetes, and change nothing.
namespace sok::operations {

server::Observation status(Call& call, const ServerChoice& server);

struct ListRequest {
  std::string namespace_name{};
  bool all_namespaces = false;
  bool with_holdings = false;
};

// Everyone's servers, oldest first.
std::vector<server::ListedServer> list(Call& call, const ListRequest& request);

// The disks of the user's own names there, from their records.
std::vector<server::KeptDisk> list_disks(Call& call, const ListRequest& request);

// A server by its application ID, whoever made it.
struct AppChoice {
  std::string app_id;
  std::string namespace_name{};
};

struct Diagnosis {
  server::Driver driver;
  diagnosis::Status status;
  diagnosis::Findings findings;
  std::size_t inspected_pods;
  std::size_t inspected_events;
  bool incomplete;
};

Diagnosis diagnose(Call& call, const AppChoice& app);

struct LogRequest {
  ServerChoice server;
  std::optional<std::int64_t> executor{};  // its number; the driver if none
  std::optional<std::int64_t> tail{};
  bool follow = false;
};

// Gives the pod's name.
std::string read_log(Call& call, const LogRequest& request,
                     const std::function<void(std::string_view)>& on_line);

}  // namespace sok::operations
