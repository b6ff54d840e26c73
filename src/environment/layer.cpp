#include "environment/layer.h"

#include <fmt/format.h>
#include <zstd.h>

#include <atomic>
#include <fstream>
#include <future>
#include <set>

#include "base/encoding.h"
#include "base/error.h"
#include "environment/cache.h"
#include "storage/transfer.h"

namespace sok::python {
namespace {

namespace fs = std::filesystem;

class LayerWriter {
 public:
  explicit LayerWriter(const Path& path) : path_(path), file_(path, std::ios::binary) {
    ZSTD_CCtx_setParameter(state_.get(), ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(state_.get(), ZSTD_c_compressionLevel, 1);
  }

  void add(const Contents& contents, const std::string& name) {
    const Path path = contents.root / name;
    const bool is_link = contents.keeps_links && fs::is_symlink(path);
    const auto entry = storage::LocalEntry::at(path);
    if (!entry || (entry->is_folder && !is_link)) return;  // a RECORD may list what a packager left out
    const bool is_program = (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
    put(is_link ? "l" : (is_program ? "x" : "f"));
    put_text(name);
    if (is_link) return put_text(fs::read_symlink(path).string());
    put_length(entry->size);
    storage::read_chunks(*entry, 0, [&](std::string_view chunk) { put(chunk); });
  }

  void finish() {
    put("", ZSTD_e_end);
    if (!file_.flush()) fail(ErrorCode::operation, "cannot write {}: {}", path_.string(), errno_text());
  }

 private:
  void put(std::string_view bytes, ZSTD_EndDirective end = ZSTD_e_continue) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (std::size_t unflushed = 1; input.pos < input.size || (end == ZSTD_e_end && unflushed > 0);) {
      ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
      unflushed = ZSTD_compressStream2(state_.get(), &output, &input, end);
      if (ZSTD_isError(unflushed) != 0)
        fail(ErrorCode::operation, "cannot compress: {}", ZSTD_getErrorName(unflushed));
      file_.write(buffer_.data(), static_cast<std::streamsize>(output.pos));
    }
  }

  void put_length(std::uint64_t length) {
    std::string bytes;
    for (int shift = 56; shift >= 0; shift -= 8)
      bytes += static_cast<char>(length >> static_cast<unsigned>(shift));
    put(bytes);
  }

  void put_text(const std::string& text) {
    put_length(text.size());
    put(text);
  }

  Path path_;
  std::ofstream file_;
  std::string buffer_ = std::string(ZSTD_CStreamOutSize(), '\0');
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

class LayerReader {
 public:
  explicit LayerReader(const Path& path) : file_(path, std::ios::binary) {}

  // Fewer at the end.
  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    ZSTD_outBuffer output{bytes.data(), count, 0};
    for (bool progressed = true; output.pos < count && progressed;) {
      if (input_.pos == input_.size) {
        file_.read(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
        input_ = {buffer_.data(), static_cast<std::size_t>(file_.gcount()), 0};
      }
      const std::size_t before = output.pos;
      if (ZSTD_isError(ZSTD_decompressStream(state_.get(), &output, &input_)) != 0) refuse();
      progressed = output.pos > before || input_.size > 0;
    }
    bytes.resize(output.pos);
    return bytes;
  }

  std::string take_exactly(std::size_t count) {
    std::string bytes = take(count);
    if (bytes.size() < count) refuse();
    return bytes;
  }

  std::uint64_t take_length() {
    std::uint64_t length = 0;
    for (const char byte : take_exactly(8)) length = length << 8U | static_cast<unsigned char>(byte);
    return length;
  }

  std::string take_path() {
    const std::uint64_t length = take_length();
    if (length == 0 || length > 4096) refuse();
    return take_exactly(length);
  }

  [[noreturn]] static void refuse() {
    fail(ErrorCode::operation, "a package's archive is damaged, or leads out of its folder");
  }

 private:
  std::ifstream file_;
  std::string buffer_ = std::string(ZSTD_DStreamInSize(), '\0');
  ZSTD_inBuffer input_{nullptr, 0, 0};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

bool stays_below(const Path& relative) {
  return relative.is_relative() && *relative.lexically_normal().begin() != "..";
}

// A line is PATH,HASH,SIZE, and the path is quoted if it has a comma.
std::string path_in_record(std::string_view line) {
  for (int field = 0; field < 2; ++field) line = line.substr(0, line.rfind(','));
  return line.starts_with('"') ? replace_all(line.substr(1, line.size() - 2), "\"\"", "\"")
                               : std::string(line);
}

}  // namespace

Contents contents_of(const Distribution& distribution) {
  const std::string own_folder = distribution.folder.filename().string() + "/";
  std::set<std::string> files;
  for (const std::string& line :
       split(read_text(distribution.folder / "RECORD", "the list of files", 64 * kMiB), '\n')) {
    const std::string path = path_in_record(line);
    const bool is_metadata = path.starts_with(own_folder);
    const bool is_private = is_metadata && (path.ends_with("/direct_url.json") || contains(path, "/uv_"));
    // An editable package's code travels with the UDF.
    if (!path.empty() && stays_below(path) && !contains(path, "__pycache__/") && !is_private &&
        (is_metadata || !distribution.editable))
      files.insert(path);
  }
  return {distribution.folder.parent_path(), {files.begin(), files.end()}};
}

std::string fingerprint(const Contents& contents) {
  Sha256 digest;
  for (const std::string& name : contents.files) {
    // An installer writes some of the metadata anew each time, and its folder's name has the version.
    const auto entry =
        contains(name, ".dist-info/") ? std::nullopt : storage::LocalEntry::at(contents.root / name);
    digest.add(fmt::format("{} {} {}\n", name, entry ? entry->size : 0, entry ? entry->modified_nanos : 0));
  }
  return digest.hex().substr(0, 32);
}

Path layer_file(const std::string& key) { return cached(key + ".zst"); }

void pack(const std::vector<std::pair<std::string, Contents>>& layers, const Context& context) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < layers.size(); i = next++) {
      const auto& [key, contents] = layers[i];
      if (file_exists(layer_file(key))) continue;
      const WorkFolder drafts;
      LayerWriter writer(drafts.path() / key);
      for (const std::string& name : contents.files) {
        context.check("packing Python's packages");
        writer.add(contents, name);
      }
      writer.finish();
      fs::rename(drafts.path() / key, layer_file(key));
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() <
         std::min<std::size_t>(layers.size(), std::clamp(std::thread::hardware_concurrency(), 1U, 8U)))
    workers.push_back(std::async(std::launch::async, work));
  for (auto& worker : workers) worker.get();
}

void unpack(const Path& layer, const Path& folder, const Context& context) {
  LayerReader reader(layer);
  fs::create_directories(folder);
  const Path root = fs::canonical(folder);
  for (std::string kind = reader.take(1); !kind.empty(); kind = reader.take(1)) {
    context.check("unpacking Python's packages");
    // By the real path, so that no earlier link can lead a later entry astray.
    const Path path = fs::weakly_canonical(root / reader.take_path());
    if (!stays_below(path.lexically_relative(root)) || fs::is_symlink(path)) LayerReader::refuse();
    // An image's user is not the one who made its files.
    for (Path made = root; const Path& step : path.parent_path().lexically_relative(root)) {
      fs::create_directory(made /= step);
      fs::permissions(made, static_cast<fs::perms>(0755));
    }
    if (kind == "l") {
      const Path target = reader.take_path();
      if (!stays_below(path.parent_path().lexically_relative(root) / target)) LayerReader::refuse();
      fs::create_symlink(target, path);
      continue;
    }
    std::ofstream file(path, std::ios::binary);
    for (std::uint64_t left = reader.take_length(); left > 0; left -= std::min<std::uint64_t>(left, kMiB))
      file << reader.take_exactly(std::min<std::uint64_t>(left, kMiB));
    if (!file.flush()) fail(ErrorCode::operation, "cannot write {}: {}", path.string(), errno_text());
    fs::permissions(path, static_cast<fs::perms>(kind == "x" ? 0755 : 0644));
  }
}

}  // namespace sok::python
