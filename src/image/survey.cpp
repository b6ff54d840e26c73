#include "image/survey.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/process.h"
#include "image/assets.h"
#include "image/minimums.h"
#include "image/recipe.h"
#include "spark/probe.h"
#include "spark/query.h"

namespace sok::image {
namespace {

// A question travels as one argument of a program, and Linux allows that 128 KiB.
constexpr std::size_t kQuestionBytes = 32 * 1024;

// The current folder leaves the path first, so that no file there can stand in for a module.
std::string survey_source(const Json& question) {
  return fmt::format("import sys; sys.path[:] = filter(None, sys.path)\n{}\nanswer('{}')\n",
                     assets().at("survey.py"), base64_encode(dump(question)));
}

Json ask_executor(spark::Session& session, const Json& question, const Context& context) {
  Strings lines;
  try {
    lines = spark::run_python_on_executor(session, survey_source(question), context);
  } catch (const spark::SparkError& error) {
    fail(ErrorCode::operation,
         "cannot run Python on an executor; is the image a -python3- variant? Spark says: {}", error.what());
  }
  Json answer = try_parse_json(lines.empty() ? "" : lines.back());
  if (!answer.is_structured()) {
    fail(ErrorCode::operation, "the executor's Python gave no answer, but: {}",
         shorten(join(lines, "\n"), 400));
  }
  return answer;
}

Strings texts_of(const Json& list) {
  Strings texts;
  for (const Json& item : list) texts.push_back(scalar_text(item));
  return texts;
}

std::vector<InstalledPackage> survey_packages(spark::Session& session, const std::vector<Pin>& pins,
                                              const Context& context) {
  std::vector<InstalledPackage> packages;
  for (std::size_t next = 0; next < pins.size();) {
    Json batch = Json::array();
    for (std::size_t bytes = 0; next < pins.size() && bytes < kQuestionBytes; ++next) {
      batch.push_back(Json::array({pins[next].key(), pins[next].extras, pins[next].marker}));
      bytes += dump(batch.back()).size();
    }
    const Json answers = ask_executor(session, Json::array({"packages", batch}), context);
    if (answers.size() != batch.size())
      fail(ErrorCode::operation, "the executor's list of packages is not whole");
    for (const Json& found : answers) {
      packages.push_back({pins[packages.size()], at(found, "applies") != false,
                          text_at(found, "marker_error"), text_at(found, "version"),
                          texts_of(at(found, "modules")), text_at(found, "import_error"),
                          texts_of(at(found, "unmet"))});
    }
  }
  return packages;
}

std::string executor_java_version(spark::Session& session, const Context& context) {
  // reflect() is not deterministic, so the driver does not fold it into a constant.
  return join(
      spark::fetch_lines(
          session, "SELECT reflect('java.lang.System', 'getProperty', 'java.version') FROM range(0, 1, 1, 1)",
          context),
      "");
}

}  // namespace

Survey survey_executor(spark::Session& session, const std::optional<Requirements>& given,
                       const Context& context) {
  Survey survey;
  survey.spark_version = session.spark_version(context);
  survey.java_version = executor_java_version(session, context);
  const Path own_file = Path(kPackagesHome) / kRequirementsName;
  const std::string discovery = session.setting("spark.executor.resource.gpu.discoveryScript", context);
  const Json runtime = ask_executor(session, Json::array({"runtime", own_file.string(), discovery}), context);
  survey.python_version = text_at(runtime, "python");
  if (at(runtime, "fast_start").is_boolean()) survey.fast_start = at(runtime, "fast_start").get<bool>();
  survey.gpus = {parse_integer(session.setting("spark.executor.resource.gpu.amount", context)).value_or(0),
                 session.setting("spark.task.resource.gpu.amount", context),
                 texts_of(at(runtime, "gpus/addresses")), text_at(runtime, "gpus/error"),
                 texts_of(at(runtime, "gpus/names"))};

  std::vector<Pin> pins;
  if (given) {
    survey.pins_source = given->source;
    pins = given->pins;
  } else if (at(runtime, "requirements").is_string()) {
    survey.pins_source = "the image's " + own_file.string();
    pins = parse_requirements(text_at(runtime, "requirements"), survey.pins_source).pins;
  }
  for (const auto& minimum : pyspark_minimums(survey.spark_version)) {
    if (std::any_of(pins.begin(), pins.end(), [&](const Pin& pin) { return pin.key() == minimum.first; }))
      continue;
    pins.emplace_back().name = minimum.first;
  }
  survey.packages = survey_packages(session, pins, context);
  return survey;
}

StringMap local_versions(const std::string& python, const Survey& survey, const Context& context) {
  Json names = Json::array();
  for (const auto& package : survey.packages) names.push_back(package.pin.key());
  const Captured done = capture(
      {.arguments = {python, "-c", survey_source(Json::array({"versions", names}))}, .inherit_errors = false},
      context);
  const Json answer = try_parse_json(split(trim(done.output), '\n').back());
  StringMap versions;
  for (const Json& name : names) {
    const std::string version = scalar_text(member(answer, scalar_text(name)));
    if (!version.empty()) versions[scalar_text(name)] = version;
  }
  return versions;
}

}  // namespace sok::image
