#pragma once

#include <optional>

#include "base/files.h"
#include "kube/config.h"
#include "kube/tunnel.h"
#include "plan/options.h"
#include "server/identity.h"
#include "spark/probe.h"

namespace sok::server {

// What is kept beside a name's receipt. It is written before the first request for a new server.
struct NameRecord {
  std::string app_id;
  plan::ServerOptions options{};
  bool attached = false;  // it existed before it got this name, so perhaps someone else's
  bool proven = false;    // it has answered a query
  std::optional<spark::ExecutorPython> python{};
  // Why the options could not be read. The server can still be used and deleted, but the record is not saved
  // again.
  Message unreadable_options{};
  bool stopped = false;  // on purpose; the ID is that of its last server
};

// The claim that a name made. It is written before the request, so the UID may be empty.
struct DiskRecord {
  std::string claim;
  std::string uid;
  std::int64_t size_mib = 0;
  std::string storage_class{};
};

// A name's record says nothing that can be used.
class DamagedName : public Error {
 public:
  explicit DamagedName(Message words) : Error(ErrorCode::operation, std::move(words)) {}
};

// One name's files under the XDG state folder, apart for each cluster and namespace.
class NameStore {
 public:
  NameStore(const kube::Config& cluster, std::string namespace_name, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& namespace_name() const { return namespace_; }
  // For a namespace that the user did not choose: the one that has this name, else this one. It throws if
  // several others have it.
  [[nodiscard]] std::string home_namespace() const;
  [[nodiscard]] bool has_anything() const { return known() || file_exists(file("disk.json")); }
  [[nodiscard]] bool was_ever_used() const { return file_exists(file("lock")); }
  [[noreturn]] void refuse_unknown() const;

  // Hold it to change anything.
  [[nodiscard]] Descriptor lock(const Context& context) const;
  [[nodiscard]] bool known() const { return file_exists(file("server.json")); }
  // Throws DamagedName.
  [[nodiscard]] std::optional<NameRecord> record() const;
  // Nothing if there is none that can be read.
  [[nodiscard]] std::optional<Identity> receipt() const;
  // Nothing until the record's server is whole.
  [[nodiscard]] std::optional<Identity> identity(const NameRecord& record) const;
  [[nodiscard]] Draft draft(const NameRecord& record) const;
  // Holds the disk space that a receipt needs.
  [[nodiscard]] Draft reserve_receipt() const { return {file("receipt.json"), std::string(1024, ' ')}; }
  void save(const NameRecord& record) const { draft(record).replace_file(); }
  void save(const Identity& server) const;
  // The disk's record stays.
  void forget() const;
  [[nodiscard]] std::optional<DiskRecord> disk() const;
  void save(const DiskRecord& disk) const;
  void forget_disk() const { remove_file("disk.json"); }
  // Also removes the lock, so it is safe only for a name that no other process knows.
  void remove_folder() const;

  // Listens on a port that has never served another name. `purpose` is "connect", "ui" or "history".
  [[nodiscard]] kube::Listener listen(const std::string& purpose) const;

 private:
  [[nodiscard]] Strings namespaces_with_name() const;
  void remove_file(const char* name) const;
  [[nodiscard]] Path file(const char* name) const;

  Path root_;
  std::string cluster_;
  std::string context_name_;
  std::string namespace_;
  std::string name_;
};

// This user's names that have a server or a disk, in order. An empty namespace means all.
std::vector<NameStore> stored_names(const kube::Config& cluster, const std::string& namespace_name);

// The one whose server has this ID.
std::optional<NameStore> name_of_server(const kube::Config& cluster, const std::string& namespace_name,
                                        const std::string& app_id);

struct KeptDisk {
  std::string namespace_name;
  std::string name;
  DiskRecord disk;
};

// Those that can be read.
std::vector<KeptDisk> stored_disks(const kube::Config& cluster, const std::string& namespace_name);

}  // namespace sok::server
