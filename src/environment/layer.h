#pragma once

#include "environment/installation.h"

// A layer holds one package or one interpreter. It is a zstd stream of entries: `f` for a file, `x` for a
// program or `l` for a link, then its path and its content, each after a big-endian length of eight bytes.
namespace sok::python {

// Files, by their paths below `root`.
struct Contents {
  Path root;
  Strings files;
  bool keeps_links = false;
};

// What its RECORD lists, without scripts and without a note of where it came from.
Contents contents_of(const Distribution& distribution);

// A key that changes whenever one of the files does.
std::string fingerprint(const Contents& contents);

// The layer's file in the cache.
Path layer_file(const std::string& key);

// Each is {key, contents}. It packs those that the cache lacks, several at a time.
void pack(const std::vector<std::pair<std::string, Contents>>& layers, const Context& context);

// Adds a layer's files to `folder`. No name and no link in it may lead outside.
void unpack(const Path& layer, const Path& folder, const Context& context);

}  // namespace sok::python
