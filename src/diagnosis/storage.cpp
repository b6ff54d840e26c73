#include "diagnosis/storage.h"

#include "diagnosis/pod_state.h"
#include "kube/api.h"
#include "protocol/protocol.h"

namespace sok::diagnosis {
namespace {

bool is_extensions(const std::string& line, const char* sign) {
  return line.starts_with(fmt::format("{} {}", protocol::sign::kLog, sign));
}

// Events stay for an hour, so they count only while the driver has no node.
std::optional<Finding> explain_claim(const Evidence& evidence, const std::string& claim) {
  if (!at(evidence.driver, "spec/nodeName").is_null()) return std::nullopt;
  for (const Json& event : evidence.events) {
    if (text_at(event, "involvedObject/name") != claim) continue;
    const std::string message = text_at(event, "message");
    const Subject subject{"driver", claim, "PersistentVolumeClaim"};
    if (contains(message, "no storage class is set") ||
        (contains(message, "storageclass") && contains(message, "not found")))
      return Finding("disk_class_missing", subject, message);
    if (text_at(event, "reason") == "ProvisioningFailed")
      return Finding("disk_unavailable", subject, message);
  }
  return std::nullopt;
}

void blame_the_disk(const Evidence& evidence, const std::string& claim, Findings& findings) {
  const std::optional<Finding> cause = explain_claim(evidence, claim);
  const auto claims = std::ranges::count_if(at(evidence.driver, "spec/volumes"), [](const Json& volume) {
    return volume.contains("persistentVolumeClaim");
  });
  for (Finding& finding : findings) {
    if (finding.subject.role != "driver" || finding.code != "volume_unavailable") continue;
    if (cause) {
      finding = *cause;
    } else if (claims == 1 || contains(finding.evidence, claim)) {
      finding = {contains(finding.evidence, "Multi-Attach") ? "disk_in_use" : "disk_unavailable",
                 finding.subject, finding.evidence};
    }
  }
}

}  // namespace

void add_storage_findings(const Evidence& evidence, Findings& findings) {
  if (const std::string claim = disk_claim_of(evidence.driver); !claim.empty())
    blame_the_disk(evidence, claim, findings);
  const Subject subject{"driver", kube::name_of(evidence.driver)};
  for (const std::string& line : evidence.driver_log) {
    if (is_extensions(line, protocol::sign::kDiskFull) || contains(line, protocol::sign::kDiskFullError))
      findings.emplace_back("disk_full", subject, line);
    if (is_extensions(line, protocol::sign::kCatalogNotKept))
      findings.emplace_back("catalog_not_kept", subject, line);
  }
  if (evidence.driver_logged(protocol::sign::kJarsAwaited) &&
      !evidence.driver_logged(protocol::sign::kJarsArrived) &&
      age_seconds(evidence.driver, evidence.now).value_or(0) > 60)
    findings.emplace_back("jars_awaited", subject, evidence.driver_log.back());
}

}  // namespace sok::diagnosis
