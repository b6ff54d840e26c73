#include "diagnosis/query_failure.h"

#include <algorithm>

#include "base/text.h"
#include "protocol/protocol.h"

namespace sok::diagnosis {
namespace {

// The first one with any of its signs in the message counts.
const std::vector<std::pair<Strings, const char*>> kQueryCauses = {
    {{"S3AFileSystem not found", "No FileSystem for scheme \"s3"}, "Start the server with {connector s3}."},
    {{"GoogleHadoopFileSystem not found", "No FileSystem for scheme \"gs\""},
     "Start the server with {connector gcs}."},
    {{"AzureBlobFileSystem not found", "NativeAzureFileSystem", "No FileSystem for scheme \"abfs"},
     "Start the server with {connector azure}."},
    {{"data source: delta"}, "Start the server with {connector delta}."},
    {{"No handler found for extension"},
     "For `DeltaTable`, start the server with {connector delta} on Spark 4.1."},
    {{"[PATH_NOT_FOUND] Path does not exist: file:"},
     "A session from the SDK looks on your machine first, and then in the server's image. For other clients, "
     "`spark-on-k8s connect cp` uploads files."},
    {{"data source: iceberg"}, "Start the server with {connector iceberg}."},
    {{"No suitable driver", "ClassNotFoundException) org.postgresql"},
     "Start the server with its JDBC driver: {connector postgres} for PostgreSQL, else {jar} or {package}."},
    {{protocol::sign::kResultTooLarge},
     "Write it to a disk or an object store, or raise {max-transfer}."},
    {{protocol::sign::kNoDisk}, "Start the server with {disk 20g}."},
    {{"is bigger than spark.driver.maxResultSize", "is larger than maxResultSize"},
     "One result may take a quarter of the driver's heap. Fetch fewer rows, or raise {driver-memory}."},
    {{"Not enough memory to build and broadcast"},
     "The driver has no room for the table that the join broadcasts. Raise {driver-memory}."},
    {{"Cannot broadcast the table"},
     "The table is too large to broadcast at all. Take out the hint, or set "
     "spark.sql.autoBroadcastJoinThreshold to -1."},
    {{"ephemeral local storage", "resource: ephemeral-storage"},
     "An executor ran out of disk space. Raise {executor-scratch}."},
    {{"OOMKilled", "possible container OOM"},
     "An executor passed its memory limit. Raise {executor-memory-overhead}, which Python and Arrow use, or "
     "repartition into smaller parts."},
    {{"(JVM OOM)"},
     "An executor ran out of heap. Raise {executor-memory}, or repartition into smaller parts."},
    {{"Python worker exited unexpectedly", "\nMemoryError", "ArrowMemoryError", "_ArrayMemoryError"},
     "If the Python worker ran out of memory, raise {executor-memory-overhead}."},
};

const char* advice_for(const std::string& message) {
  for (const auto& [signs, advice] : kQueryCauses) {
    if (std::ranges::any_of(signs, [&](const auto& sign) { return contains(message, sign); })) return advice;
  }
  const bool in_task = contains(message, "Lost task");
  if (in_task && (contains(message, "OutOfMemoryException") || contains(message, "direct buffer memory")))
    return "An executor ran out of memory for Arrow. Raise {executor-memory}, or repartition into smaller "
           "parts.";
  if (!contains(message, "OutOfMemoryError") && !contains(message, "Java heap space")) return nullptr;
  return in_task ? "An executor ran out of heap. Raise {executor-memory}, or repartition into smaller parts."
                 : "The driver ran out of heap. Raise {driver-memory}.";
}

// A key that begins another comes after it.
Message with_options_for_keys(std::string_view text) {
  for (const auto& [key, option] :
       {std::pair<std::string_view, const char*>{"spark.executor.memoryOverhead", "executor-memory-overhead"},
        {"spark.executor.memory", "executor-memory"},
        {"spark.driver.memory", "driver-memory"}}) {
    if (const auto at = text.find(key); at != std::string_view::npos) {
      return with_options_for_keys(text.substr(0, at)) + OptionName{option} +
             with_options_for_keys(text.substr(at + key.size()));
    }
  }
  return text;
}

}  // namespace

Message explain_query_failure(const std::string& spark_message) {
  const char* advice = advice_for(spark_message);
  if (advice == nullptr) return spark_message;
  return phrase("{}\n{}", with_options_for_keys(trim(spark_message)), Message::from_pattern(advice));
}

}  // namespace sok::diagnosis
