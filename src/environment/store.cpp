#include "environment/store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/encoding.h"
#include "environment/cache.h"
#include "environment/layer.h"
#include "storage/sources.h"

namespace sok::python {
namespace {

using storage::Connection;
using storage::Request;
using Depth = storage::Transfer::Depth;

constexpr std::int64_t kLargestDescription = 16 * kMiB;
// Among the drafts, which the next server clears.
constexpr const char* kLastUsed = "python:/drafts/last-used";

void fetch_file(const storage::Transfer& transfer, const std::string& location, const Path& to) {
  const auto entries = transfer.list(location, Depth::self);
  if (entries.empty()) fail(ErrorCode::not_found, "the server has lost {}", location);
  const WorkFolder work;
  transfer.download(location, entries, work.path() / "file");
  std::filesystem::rename(work.path() / "file", to);
}

}  // namespace

Pods describe_pods(const storage::Access& access, const Context& context) {
  Pods pods;
  with_connection(access, context, [&](Connection& connection, const storage::Facts& /*facts*/) {
    pods.machines = split(connection.ask(Request::describe_python, description_source()).text(), ' ');
    pods.image = read_description(connection.bytes(std::min(connection.number(4), kLargestDescription)));
  });
  std::erase_if(pods.machines, [](const std::string& machine) { return !is_word(machine, "_"); });
  return pods;
}

std::string publish(const storage::Transfer& transfer, const Manifest& manifest, bool is_in_use) {
  const std::string drafts = "python:/drafts/" + random_hex(16);
  const storage::Transfer::Temporary cleared(transfer, drafts);
  std::map<std::string, storage::LocalEntry> layers;
  for (const std::string& key : manifest.layers())
    layers.emplace("python:/layers/" + key, storage::LocalEntry::at(layer_file(key)).value());
  storage::send_missing_contents(transfer, layers, drafts);

  // Written anew each time, since the server keeps the latest ones.
  const WorkFolder work;
  const std::string id = sha256_hex(manifest.text()).substr(0, 12);
  replace_file(work.path() / id, manifest.text());
  const storage::LocalEntry file = storage::LocalEntry::at(work.path() / id).value();
  std::vector<storage::Upload> uploads = {{file, drafts + "/manifest"}};
  if (is_in_use) uploads.push_back({file, drafts + "/last-used"});
  transfer.upload(uploads);
  transfer.rename(drafts + "/manifest", "python:/environments/" + id, true);
  if (is_in_use) transfer.rename(drafts + "/last-used", kLastUsed, true);
  return fmt::format("/var/spark-on-k8s/python/{}/run", fmt::join(id, "/"));
}

std::optional<Manifest> fetch_latest(const storage::Transfer& transfer) {
  auto entries = transfer.list("python:/environments", Depth::children);
  std::erase_if(entries, [](const storage::Entry& entry) { return entry.is_folder; });
  if (entries.empty()) return std::nullopt;
  const WorkFolder work;
  const std::string newest = std::ranges::max(entries, {}, &storage::Entry::modified_millis).name;
  fetch_file(transfer,
             transfer.list(kLastUsed, Depth::self).empty() ? "python:/environments/" + newest : kLastUsed,
             work.path() / "manifest");
  Manifest manifest = Manifest::parse(read_text(work.path() / "manifest", "the server's list of packages"));
  // Under a name of its own, so that what a server says never stands in for this machine's packages.
  const auto fetch = [&](Part& part) {
    if (part.layer.empty() || file_exists(layer_file(part.layer))) return;
    const std::string key = "fetched-" + random_hex(16);
    fetch_file(transfer, "python:/layers/" + std::exchange(part.layer, key), layer_file(key));
  };
  for (auto& entry : manifest.by_machine) {
    fetch(entry.second.interpreter);
    std::ranges::for_each(entry.second.packages, fetch);
  }
  return manifest;
}

void offer(const storage::Access& access, const std::string& python, const Context& context,
           const std::function<std::string(const Demand&)>& provide) {
  while (true) {
    with_connection(access, context, [&](Connection& connection, const storage::Facts& /*facts*/) {
      for (connection.ask(Request::offer_python, python);;) {
        const Demand demand{connection.text(), connection.number(1) != 0};
        try {
          const std::string program = is_word(demand.python, ".") ? provide(demand) : "";
          connection.put_number(1, 1).put_text(program);
        } catch (const Error& error) {
          connection.put_number(0, 1).put_text(error.what());
        } catch (const std::filesystem::filesystem_error& error) {
          connection.put_number(0, 1).put_text(error.what());
        }
      }
    });
  }
}

}  // namespace sok::python
