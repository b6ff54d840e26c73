#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "cli/terminal/table.h"
#include "operations/check_image.h"

namespace sok::cli {
namespace {

// Gives the number of problems.
int report_checks(Invocation& run, const std::vector<image::Check>& checks) {
  const auto cell = [](const std::string& value) { return value.empty() ? "-" : value; };
  std::vector<Strings> table = {{"ITEM", "EXECUTOR", "PINNED", "LOCAL", "RESULT"}};
  std::string messages;
  int problems = 0;
  for (const auto& check : checks) {
    const std::string verdict = image::verdict_name(check.verdict);
    run.document["checks"].push_back(check.to_json());
    table.push_back({check.item, cell(check.executor), cell(check.pinned), cell(check.local), verdict});
    if (!check.message.empty()) messages += fmt::format("\n{}: {}", verdict, check.message);
    if (check.verdict == image::Verdict::problem) ++problems;
  }
  run.say("{}", trim(format_table(std::move(table)) + messages));
  return problems;
}

int run_image_check(Invocation& run) {
  run.console.hide_stages();
  run.console.status("importing packages on an executor");
  const operations::ImageReport report = operations::check_image(
      run.call,
      {read_server(run), run.args.text("--requirements"), read_route(run.args), read_client(run.args)});
  run.document.update({{"image", report.image},
                       {"pins_source", text_or_null(report.pins_source)},
                       {"local_python", text_or_null(report.local_python)}});
  run.say("Image: {}\nPins:  {}\n", report.image,
          report.pins_source.empty() ? "none in the image; give --requirements" : report.pins_source);
  const int problems = report_checks(run, report.checks);
  run.document["ok"] = problems == 0;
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
