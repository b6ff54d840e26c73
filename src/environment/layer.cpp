#include "environment/layer.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "environment/cache.h"
#include "environment/old_format.h"
#include "environment/tar_format.h"
#include "environment/unpacking.h"

namespace sok::python {
namespace {

std::string pack_one(const Contents& contents, const Context& context) {
  const Path index = cached(fingerprint(contents) + ".key");
  if (const auto known = noted_layer(index)) return *known;
  const WorkFolder work;
  const Path draft = work.path() / "layer";
  read_contents(contents, *tar_writer(draft), context);
  std::string key = digest_of_file(draft).first;
  keep_layer(draft, key);
  replace_file(index, key);
  return key;
}

}  // namespace

bool is_content_key(const std::string& key) {
  return key.size() == 64 && key.find_first_not_of("0123456789abcdef") == std::string::npos;
}

Path layer_file(const std::string& key) { return cached(key + ".zst"); }

void keep_layer(const Path& draft, const std::string& key) {
  // Another process may be sending the one that is there, and would take a new file for a changed one.
  if (!file_exists(layer_file(key))) std::filesystem::rename(draft, layer_file(key));
}

std::optional<std::string> noted_layer(const Path& note) {
  std::string key = file_exists(note) ? read_text(note, "the cache") : "";
  if (!is_content_key(key) || !file_exists(layer_file(key))) return std::nullopt;
  return key;
}

Strings pack(const std::vector<Contents>& layers, const Context& context) {
  Strings keys(layers.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < layers.size(); i = next++) keys[i] = pack_one(layers[i], context);
  };
  std::vector<std::future<void>> workers;
  while (workers.size() <
         std::min<std::size_t>(layers.size(), std::clamp(std::thread::hardware_concurrency(), 1U, 8U)))
    workers.push_back(std::async(std::launch::async, work));
  for (auto& worker : workers) worker.get();
  return keys;
}

std::string in_old_format(const std::string& key, const Context& context) {
  context.check("packing Python's packages");
  std::string old_key = key.substr(0, 32);
  if (file_exists(layer_file(old_key))) return old_key;
  // A server of that time unpacks whatever it is given.
  verify_layer(layer_file(key), key);
  const WorkFolder work;
  read_tar(layer_file(key), *old_format_writer(work.path() / "layer"));
  keep_layer(work.path() / "layer", old_key);
  return old_key;
}

void verify_layer(const Path& file, const std::string& key) {
  if (is_content_key(key) && digest_of_file(file).first != key)
    refuse_damaged(fmt::format("its SHA-256 is not {}", key));
}

void unpack(const Path& file, const std::string& key, const Path& folder, const Context& context) {
  verify_layer(file, key);
  (is_content_key(key) ? read_tar : read_old_format)(file, *folder_writer(folder, context));
}

}  // namespace sok::python
