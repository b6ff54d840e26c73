#include "cli/commands.h"
#include "cli/server_argument.h"
#include "cli/table.h"
#include "image/comparison.h"
#include "plan/layout.h"
#include "server/local_python.h"
#include "server/ready.h"

namespace sok::cli {
namespace {

image::Survey survey_server(Invocation& call, const std::optional<image::Requirements>& requirements,
                            const server::Handle& handle, const Context& context) {
  const server::Inspection inspection = server::inspect_whole(call.api(), handle, context);
  call.document["image"] =
      text_at(find_by(at(inspection.driver(), "spec/containers"), "name", plan::kDriverContainer), "image");
  server::Link link(call.api(), handle, inspection.driver(),
                    {call.args.text("--token-env", server::kDefaultTokenVariable)}, call.console);
  call.console.hide_stages();
  // The full proof, since it names what keeps an executor from starting.
  server::wait_until_ready(call.api(), handle, inspection, link, server::Proof::query, call.console, context);
  call.console.status("importing packages on an executor");
  spark::Session session(link.target());
  return image::survey_executor(session, requirements, context);
}

// Gives the number of problems.
int report_checks(Invocation& call, const std::vector<image::Check>& checks) {
  const auto cell = [](const std::string& value) { return value.empty() ? "-" : value; };
  std::vector<Strings> table = {{"ITEM", "EXECUTOR", "PINNED", "LOCAL", "RESULT"}};
  std::string messages;
  int problems = 0;
  for (const auto& check : checks) {
    const std::string verdict = image::verdict_name(check.verdict);
    call.document["checks"].push_back(check.to_json());
    table.push_back({check.item, cell(check.executor), cell(check.pinned), cell(check.local), verdict});
    if (!check.message.empty()) messages += fmt::format("\n{}: {}", verdict, check.message);
    if (check.verdict == image::Verdict::problem) ++problems;
  }
  call.say("{}", trim(format_table(std::move(table)) + messages));
  return problems;
}

int run_image_check(Invocation& call) {
  std::optional<image::Requirements> requirements;
  if (call.args.has("--requirements"))
    requirements = image::read_requirements(call.args.text("--requirements"), image::Index::unused);
  const server::Handle handle = choose_server(call).handle;
  const Context context = call.cluster_context(5min);
  const server::LocalPython python = server::ask_local_python(call.args.text("--python"), context);
  const image::Survey survey = survey_server(call, requirements, handle, context);

  image::Client client;
  if (!python.pyspark_version.empty()) {
    client = {python.version, python.pyspark_version,
              image::local_versions(python.executable, survey, context)};
  }
  call.document.update(
      {{"pins_source", text_or_null(survey.pins_source)},
       {"local_python", text_or_null(client.python_version.empty() ? "" : python.executable)}});
  call.say("Image: {}\nPins:  {}\n", text_at(call.document, "image"),
           survey.pins_source.empty() ? "none in the image; give --requirements" : survey.pins_source);
  const int problems = report_checks(call, image::compare(survey, client));
  call.document["ok"] = problems == 0;
  if (problems > 0) fail(ErrorCode::operation, "found {} problem{}", problems, problems == 1 ? "" : "s");
  return 0;
}

}  // namespace

Command image_check_command() {
  return {
      "image check",
      "Compare what an executor has with the pins and your Python",
      "A task on a running server reports Spark, Java, Python and GPUs, and imports each pinned package. "
      "The exit status is 1 if there is a problem.",
      {"image check ml", "image check ml --requirements requirements.txt --python .venv/bin/python"},
      server_argument() +
          Options{{"--requirements", "FILE", "The pins to expect (default: those the image was built from)",
                   Need::optional, "Options", "-r"},
                  python_option(),
                  token_option()} +
          cluster_options("5m"),
      run_image_check};
}

}  // namespace sok::cli
