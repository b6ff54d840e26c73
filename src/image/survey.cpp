#include "image/survey.h"

#include <algorithm>
#include <regex>
#include <set>

#include "base/encoding.h"
#include "base/process.h"
#include "environment/requirements_file.h"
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

Strings logical_lines(const std::string& text) {
  Strings lines;
  for (const std::string& line : split(replace_all(replace_all(text, "\r\n", "\n"), "\\\n", " "), '\n')) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return lines;
}

// With the files that it includes in their places. The executor's pip makes sense of the rest.
void read_lines(const Path& file, std::set<Path>& seen, Strings& lines) {
  if (!seen.insert(std::filesystem::weakly_canonical(file)).second) return;
  static const std::regex kInclusion(R"((?:-r|--requirement)[=\s]*(\S+).*)");
  python::check_not_condas(file);
  for (const std::string& line : logical_lines(read_text(file, "the requirements file", 4 * kMiB))) {
    if (std::smatch included; line.size() < 4096 && std::regex_match(line, included, kInclusion)) {
      read_lines(file.parent_path() / included.str(1), seen, lines);
    } else {
      lines.push_back(line);
    }
  }
}

void survey_packages(spark::Session& session, const Strings& lines, bool pinned, Survey& survey,
                     const Context& context) {
  for (std::size_t next = 0; next < lines.size();) {
    Json batch = Json::array();
    for (std::size_t bytes = 0; next < lines.size() && bytes < kQuestionBytes;
         bytes += dump(batch.back()).size())
      batch.push_back(lines[next++].substr(0, 4096));
    for (const Json& found : ask_executor(
             session, Json::array({"packages", batch, pyspark_minimums(survey.spark_version)}), context)) {
      survey.packages.push_back(
          {text_at(found, "name"), text_at(found, "key"), text_at(found, "wanted"), pinned,
           at(found, "satisfied") != false, at(found, "too_old") == true, text_at(found, "marker"),
           at(found, "applies") != false, text_at(found, "marker_error"), text_at(found, "version"),
           texts_of(at(found, "modules")), text_at(found, "import_error"), texts_of(at(found, "unmet"))});
    }
  }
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

Survey survey_executor(spark::Session& session, const Path& given, const Context& context) {
  Survey survey;
  survey.spark_version = session.spark_version(context);
  survey.java_version = executor_java_version(session, context);
  const Path own_file = Path(kPackagesHome) / kRequirementsName;
  const std::string discovery = session.setting("spark.executor.resource.gpu.discoveryScript", context);
  const Json runtime = ask_executor(
      session,
      Json::array({"runtime",
                   Json::array({own_file.string(), (Path(kPackagesHome) / kBundledListName).string()}),
                   discovery}),
      context);
  survey.python_version = text_at(runtime, "python");
  if (at(runtime, "fast_start").is_boolean()) survey.fast_start = at(runtime, "fast_start").get<bool>();
  survey.gpus = {parse_integer(session.setting("spark.executor.resource.gpu.amount", context)).value_or(0),
                 session.setting("spark.task.resource.gpu.amount", context),
                 texts_of(at(runtime, "gpus/addresses")), text_at(runtime, "gpus/error"),
                 texts_of(at(runtime, "gpus/names"))};

  Strings lines;
  if (std::set<Path> seen; !given.empty()) {
    survey.pins_source = given.string();
    read_lines(given, seen, lines);
  } else if (!text_at(runtime, "requirements").empty()) {
    survey.pins_source = "the image's " + own_file.string();
    lines = logical_lines(text_at(runtime, "requirements"));
  }
  survey_packages(session, lines, true, survey, context);
  Strings unpinned;
  for (const auto& minimum : pyspark_minimums(survey.spark_version)) {
    if (std::ranges::find(survey.packages, minimum.first, &InstalledPackage::key) == survey.packages.end())
      unpinned.push_back(minimum.first);
  }
  survey_packages(session, unpinned, false, survey, context);
  return survey;
}

StringMap local_versions(const std::string& python, const Survey& survey, const Context& context) {
  Json names = Json::array();
  for (const auto& package : survey.packages) names.push_back(package.key);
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
