#include "image/comparison.h"

#include "image/minimums.h"

namespace sok::image {
namespace {

template <typename... Args>
Check judged(Check check, Verdict verdict, const char* code, fmt::format_string<Args...> format,
             Args&&... args) {
  check.verdict = verdict;
  check.code = code;
  check.message = fmt::format(format, std::forward<Args>(args)...);
  return check;
}

std::string value_or_empty(const StringMap& values, const std::string& key) {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

Check check_spark(const Survey& survey, const Client& client) {
  Check check{"Spark", survey.spark_version, "", client.pyspark_version};
  if (check.local.empty() || minor_release(check.local) == minor_release(check.executor)) return check;
  return judged(check, Verdict::warning, "version_skew",
                "PySpark {} is talking to Spark {}, so some calls may fail; install '{}=={}.*'", check.local,
                check.executor, client.pyspark_package, minor_release(check.executor));
}

Check check_python(const Survey& survey, const Client& client) {
  Check check{"Python", survey.python_version, "", client.python_version};
  if (client.pyspark_version.empty()) {
    return judged(
        check, Verdict::warning, "no_client",
        "no local Python with PySpark was found to compare with; name your notebook's with --python");
  }
  if (minor_release(check.local) == minor_release(check.executor)) return check;
  if (client.follows) {
    return judged(check, Verdict::ok, "",
                  "UDFs get Python {0} and your own versions of packages; for the image's, build it with "
                  "--python-version {0}",
                  minor_release(check.local));
  }
  const std::string other_client = pyspark_runs_on(survey.spark_version, check.executor)
                                       ? fmt::format("use a {} client, or ", minor_release(check.executor))
                                       : "";
  return judged(check, Verdict::problem, "python_skew",
                "Python UDFs will fail: the local Python is {} and the executor's is {}; {}build the image "
                "with --python-version {}",
                check.local, check.executor, other_client, minor_release(check.local));
}

Check check_package(const InstalledPackage& package, const Survey& survey, const Client& client) {
  const std::string pin = package.name + package.wanted;
  Check check{package.name, package.version, package.wanted.substr(package.wanted.starts_with("==") ? 2 : 0),
              value_or_empty(client.packages, package.key)};
  const bool unused =
      client.follows && minor_release(client.python_version) != minor_release(survey.python_version);
  const std::string minimum = value_or_empty(pyspark_minimums(survey.spark_version), package.key);
  if (!package.applies)
    return judged(check, Verdict::skipped, "marker_false", "{} is only for {}", pin, package.marker);
  if (!package.marker_error.empty()) {
    return judged(check, Verdict::warning, "marker_unknown",
                  "{} was not checked, since its line could not be read: {}", pin, package.marker_error);
  }
  if (package.version.empty() && !package.is_pinned) {
    if (client.follows) return judged(check, Verdict::ok, "", "UDFs get your own {}", package.name);
    return judged(check, Verdict::warning, "image_lacks_packages",
                  "pandas UDFs will fail: the image has no {}", package.name);
  }
  if (package.version.empty())
    return judged(check, Verdict::problem, "package_missing", "{} is pinned, but not installed", pin);
  if (!package.satisfied) {
    return judged(check, Verdict::problem, "wrong_version",
                  "{} is pinned, but the executor has {}; nodes may hold an older image under the same tag",
                  pin, package.version);
  }
  const std::string unmet = join(package.unmet_needs, ", ");
  if (!package.import_error.empty()) {
    return judged(check, Verdict::problem, "import_failed", "`import {}` fails: {}{}",
                  join(package.modules, ", "), package.import_error,
                  unmet.empty() ? "" : "; add a pin for " + unmet);
  }
  if (package.too_old) {
    return judged(check, Verdict::problem, "below_minimum", "PySpark {} needs {} {} or later",
                  minor_release(survey.spark_version), package.name, minimum);
  }
  if (!unmet.empty()) {
    return judged(check, Verdict::warning, "dependency_unmet", "{} needs what the image lacks: {}",
                  package.name, unmet);
  }
  if (!unused && !check.local.empty() &&
      split(check.local, '+').front() != split(package.version, '+').front()) {
    return judged(check, Verdict::warning, "package_skew",
                  "{} is {} here and {} on the executor, so objects that a UDF takes along may not load",
                  package.name, check.local, package.version);
  }
  return check;
}

Check check_gpus(const Gpus& gpus) {
  const auto seen = static_cast<std::int64_t>(std::max(gpus.addresses.size(), gpus.names.size()));
  Check check{"GPUs", std::to_string(seen)};
  if (gpus.requested == 0) {
    if (seen == 0) return check;
    return judged(
        check, Verdict::warning, "gpus_not_requested",
        "tasks see GPUs that Spark does not schedule, and that other pods may hold; give --executor-gpus");
  }
  check.pinned = std::to_string(gpus.requested);
  if (!gpus.discovery_error.empty() || seen < gpus.requested) {
    return judged(check, Verdict::problem, "gpus_missing", "a task sees {} of the executor's {} GPUs{}", seen,
                  gpus.requested, gpus.discovery_error.empty() ? "" : ": " + gpus.discovery_error);
  }
  if (gpus.for_each_task.empty()) {
    return judged(check, Verdict::warning, "gpus_not_assigned",
                  "Spark assigns no GPU to tasks; set spark.task.resource.gpu.amount");
  }
  return judged(check, Verdict::ok, "", "a task sees GPU {}{}, and is assigned {}",
                join(gpus.addresses, ", "), gpus.names.empty() ? "" : " (" + gpus.names.front() + ")",
                gpus.for_each_task);
}

Check check_fast_start(bool in_use) {
  Check check{"Fast start", in_use ? "in use" : "unused"};
  if (in_use) return check;
  return judged(
      check, Verdict::warning, "fast_start_unused",
      "the executor did not start from the image's archive: jars or Java changed after it was made, or "
      "a class path or JVM option rules it out");
}

}  // namespace

std::string verdict_name(Verdict verdict) {
  return Strings{"ok", "skipped", "warning", "problem"}.at(static_cast<std::size_t>(verdict));
}

Json Check::to_json() const {
  return {{"item", item},
          {"executor", text_or_null(executor)},
          {"pinned", text_or_null(pinned)},
          {"local", text_or_null(local)},
          {"result", verdict_name(verdict)},
          {"code", text_or_null(code)},
          {"message", text_or_null(message)}};
}

std::vector<Check> compare(const Survey& survey, const Client& client) {
  std::vector<Check> checks = {
      check_spark(survey, client), {"Java", survey.java_version}, check_python(survey, client)};
  for (const auto& package : survey.packages) checks.push_back(check_package(package, survey, client));
  checks.push_back(check_gpus(survey.gpus));
  if (survey.fast_start) checks.push_back(check_fast_start(*survey.fast_start));
  return checks;
}

}  // namespace sok::image
