#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "diagnosis/finding.h"

// Reads the words of the API server, the scheduler, the kubelet and Spark.
namespace sok::diagnosis {

// Why the API server refused to create a pod; nothing if `message` is no such refusal.
std::optional<Finding> explain_refusal(const std::string& message, const Subject& subject);

// The same for the claim of a disk.
std::optional<Finding> explain_disk_refusal(const std::string& message, const Subject& subject);

bool is_refusal(const Finding& finding);

Findings explain_unschedulable(const std::string& message, const Subject& subject);
Finding explain_pull_failure(const std::string& message, const Subject& subject);

// Why a Spark process ended, from the end of its log. `ending` is what its pod says.
Finding explain_exit(const Strings& log, const std::string& ending, const Subject& subject);

// Why a driver had stopped answering.
Finding explain_silence(const Strings& log, const Subject& subject);

// The executor failures that the driver logged after line `since`.
Findings explain_executor_trouble(const Strings& driver_log, std::size_t since, const Subject& subject);

}  // namespace sok::diagnosis
