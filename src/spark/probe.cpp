#include "spark/probe.h"

#include "base/encoding.h"
#include "base/text.h"
#include "spark/query.h"

namespace sok::spark {
namespace {

constexpr std::int64_t kSumBelowHundred = 4950;

constexpr std::string_view kDescribePython = R"(
import importlib.util, json, sys
found = {name: importlib.util.find_spec(name) is not None for name in ("pandas", "pyarrow")}
print(json.dumps({"python_version": "%d.%d.%d" % sys.version_info[:3], **found}))
)";

// Encoded, so that the source needs no quoting for the shell.
std::string python_command(std::string_view source) {
  return fmt::format(
      R"sh("${{PYSPARK_PYTHON:-${{PYSPARK_DRIVER_PYTHON:-python3}}}}" -c 'import binascii; exec(binascii.a2b_base64("{}"))')sh",
      base64_encode(source));
}

// TRANSFORM pipes the rows through a shell command on an executor. It needs no shuffle.
std::string transform_query(const std::string& command, int rows) {
  return fmt::format("SELECT TRANSFORM(id) USING {} AS (line) FROM range(0, {}, 1, 1)", sql_literal(command),
                     rows);
}

void check_sum(const std::vector<std::string>& lines) {
  std::int64_t sum = 0;
  for (const auto& line : lines) sum += line.size() < 10 ? parse_integer(line).value_or(0) : 0;
  if (sum != kSumBelowHundred) {
    fail(ErrorCode::operation, "the server gave {} as the sum of 0 to 99, not {}", sum, kSumBelowHundred);
  }
}

}  // namespace

std::optional<ExecutorPython> ExecutorPython::from_json(const Json& fields) {
  if (!fields.is_object()) return std::nullopt;
  return ExecutorPython{text_at(fields, "python_version"), member(fields, "pandas") == true,
                        member(fields, "pyarrow") == true};
}

Json ExecutorPython::to_json() const {
  return {{"python_version", version}, {"pandas", has_pandas}, {"pyarrow", has_pyarrow}};
}

void prove_executor(Session& session, const Context& context) {
  check_sum(fetch_lines(session, "SELECT CAST(sum(id) AS STRING) FROM range(0, 100, 1, 2)", context));
}

std::optional<ExecutorPython> prove_executor_and_read_python(Session& session, const Context& context) {
  std::vector<std::string> lines;
  try {
    lines = fetch_lines(session, transform_query("cat; " + python_command(kDescribePython) + " || true", 100),
                        context);
  } catch (const SparkError&) {  // a server may forbid TRANSFORM and still be ready
    prove_executor(session, context);
    return std::nullopt;
  }
  check_sum(lines);
  return ExecutorPython::from_json(try_parse_json(lines.back()));
}

std::vector<std::string> run_python_on_executor(Session& session, const std::string& source,
                                                const Context& context) {
  return fetch_lines(session, transform_query("cat >/dev/null; " + python_command(source), 1), context);
}

}  // namespace sok::spark
