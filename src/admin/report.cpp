#include "admin/report.h"

#include "diagnosis/diagnose.h"
#include "diagnosis/pod_state.h"
#include "server/inspect.h"

namespace sok::admin {

Json diagnose_app(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                  const Context& context) {
  diagnosis::Evidence evidence{server::find_driver(api, namespace_name, app_id, context)};
  diagnosis::read_executors(api, evidence, context);
  diagnosis::read_events_and_log(api, evidence, context);
  return {{"namespace", namespace_name},
          {"app_id", app_id},
          {"driver_pod", kube::name_of(evidence.driver)},
          {"status", diagnosis::server_status(evidence.driver)},
          {"findings", diagnosis::to_json(diagnosis::diagnose(evidence))},
          {"inspected_pods", 1 + evidence.executors.size()},
          {"inspected_events", evidence.events.size()},
          {"incomplete", !evidence.unreadable.empty()}};
}

}  // namespace sok::admin
