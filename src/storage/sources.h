#pragma once

#include <map>

#include "storage/transfer.h"

// Finding this machine's files, and giving the server a copy to read.
namespace sok::storage {

// Throws once `bytes` is over `limit`.
void check_transfer_size(const std::string& what, std::int64_t bytes, std::int64_t limit);

void check_download_size(const std::string& what, const std::vector<Entry>& entries, std::int64_t limit);

// What a Hadoop glob matches on this machine.
std::vector<Path> expand_glob(const Path& pattern);

// Spark reads no file whose name starts with a dot, so those, such as .env, need never leave this machine.
enum class Hidden { include, skip };

// Each root and all that is below it, parents first. It stops as soon as they are over `limit` bytes.
std::vector<LocalEntry> gather(const std::vector<Path>& roots, Hidden hidden, std::int64_t limit);

// Sends each file whose location, all in one folder, does not exist yet. It gets that name only when it is
// whole.
void send_missing_contents(const Transfer& transfer, const std::map<std::string, LocalEntry>& by_location,
                           const std::string& drafts);

// Gives a location in scratch under which each entry stands at its own absolute path. The same files give the
// same location, and no content is sent twice.
std::string mirror(const Transfer& transfer, const std::vector<LocalEntry>& entries);

}  // namespace sok::storage
