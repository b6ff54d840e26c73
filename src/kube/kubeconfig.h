#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "kube/config.h"

namespace sok::kube {

// A named cluster, user or context, which remembers its file for relative paths and for errors.
class Entry {
 public:
  Entry() = default;
  Entry(std::shared_ptr<const Document> file, std::string path, Json value)
      : file_(std::move(file)), path_(std::move(path)), value_(std::move(value)) {}

  [[nodiscard]] const Json& field(std::string_view key) const { return at(value_, key); }
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] const Json& list(std::string_view key) const;
  [[nodiscard]] const std::string& source() const { return file_->source; }
  [[nodiscard]] std::string file_path(std::string_view key) const;
  // The content of the file named by `key`, or of KEY-data.
  [[nodiscard]] std::string file_or_data(const std::string& key) const;
  [[noreturn]] void refuse(std::string_view key, std::string_view why) const;

 private:
  std::shared_ptr<const Document> file_;
  std::string path_;
  Json value_;
};

// Kubeconfig files merged as kubectl does: the first file to define a name wins, whole.
struct Kubeconfig {
  explicit Kubeconfig(const std::vector<Path>& files);

  std::string current_context;
  std::map<std::string, Entry> clusters;
  std::map<std::string, Entry> users;
  std::map<std::string, Entry> contexts;
};

void read_cluster(const Entry& cluster, Config& config);
User read_user(const Entry& user, const Entry& cluster, const Config& config);

}  // namespace sok::kube
