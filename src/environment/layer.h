#pragma once

#include "environment/contents.h"

// A layer holds one package or one interpreter. It is a tar archive, and its key is the SHA-256 of its file.
// Any other key means the old format.
namespace sok::python {

bool is_content_key(const std::string& key);

// The layer's file in the cache.
Path layer_file(const std::string& key);

// Moves a whole file to that place.
void keep_layer(const Path& draft, const std::string& key);

// The key that a note in the cache holds, if its layer is still there.
std::optional<std::string> noted_layer(const Path& note);

// Gives their keys. It packs those that the cache lacks, several at a time.
Strings pack(const std::vector<Contents>& layers, const Context& context);

// The key of the same layer in the old format, which is then in the cache too.
std::string in_old_format(const std::string& key, const Context& context);

// Throws unless the file is what the key names.
void verify_layer(const Path& file, const std::string& key);

// Adds a layer's files to `folder`, by the rule in unpacking.h.
void unpack(const Path& file, const std::string& key, const Path& folder, const Context& context);

}  // namespace sok::python
