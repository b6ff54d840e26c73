#include "admin/namespace_setup.h"
#include "base/yaml.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "kube/names.h"
#include "plan/config.h"

namespace sok::cli {
namespace {

int run_setup(Invocation& call) {
  const Arguments& args = call.args;
  const admin::SetupRequest request{call.choose_namespace(),
                                    args.text("--service-account", plan::ServerConfig().service_account),
                                    args.all("--user"), args.all("--group")};
  if (!kube::is_dns_subdomain(request.service_account)) {
    fail_usage("--service-account \"{}\": must be a name of lowercase letters, digits, hyphens and dots",
               request.service_account);
  }
  call.document["dry_run"] = args.has("--dry-run");
  if (args.has("--dry-run")) {
    call.document["resources"] = admin::setup_manifests(request);
    for (const Json& manifest : call.document["resources"]) call.say("---\n{}", trim(to_yaml(manifest)));
    return 0;
  }
  const Context context = call.cluster_context(10s);
  Json& items = call.document["items"];
  admin::set_up_namespace(call.api(), request, items, context);
  for (const Json& item : items)
    call.say("{} {}: {}", text_at(item, "kind"), text_at(item, "name"), text_at(item, "action"));
  return 0;
}

}  // namespace

Command setup_command() {
  return {"namespace setup",
          "Prepare a namespace for servers",
          "It creates the namespace, the driver's service account and the smallest Role that it needs. It "
          "changes nothing that exists.",
          {"namespace setup -n spark --group data-science",
           "namespace setup -n spark --user USER --dry-run > spark-namespace.yaml"},
          Options{{"--namespace", "NAME", "The namespace", Need::required, "Options", "-n"},
                  {"--service-account", "NAME", "The driver's service account (default: spark)"},
                  {"--user", "NAME", "Let this user run servers there", Need::repeatable},
                  {"--group", "NAME", "Let this group run servers there", Need::repeatable},
                  {"--dry-run", "", "Only print the YAML, for an administrator to apply"}} +
              cluster_options("10s"),
          run_setup};
}

}  // namespace sok::cli
