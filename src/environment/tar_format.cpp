#include "environment/tar_format.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/text.h"
#include "environment/zstd_file.h"

// Only libarchive's tar calls are used, so that the linker leaves out the libraries of its other formats.
namespace sok::python {
namespace {

constexpr std::size_t kTarPieceBytes = 128 << 10;

// An exception must not pass through libarchive's frames, so it waits here.
class CallbackFailure {
 public:
  template <typename Work>
  la_ssize_t catch_from(const Work& work) noexcept {
    try {
      return static_cast<la_ssize_t>(work());
    } catch (...) {
      caught_ = std::current_exception();
      return -1;
    }
  }

  // For libarchive's answer to a call. It warns of names that are not in the locale's encoding.
  la_ssize_t check(archive* tar, la_ssize_t result) const {
    if (caught_) std::rethrow_exception(caught_);
    if (result >= 0 || result == ARCHIVE_WARN) return result;
    const char* why = archive_error_string(tar);
    refuse_damaged(why == nullptr ? "it is not a tar archive" : printable(why));
  }

 private:
  std::exception_ptr caught_;
};

class TarWriter : public MemberSink {
 public:
  explicit TarWriter(const Path& path) : file_(path) {
    check(archive_write_set_format_gnutar(tar_.get()));
    check(archive_write_set_bytes_per_block(tar_.get(), 0));
    check(archive_write_open(tar_.get(), this, nullptr, write, nullptr));
  }

  void begin(const Member& member) override {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), member.name.c_str());
    const unsigned type =
        member.kind == Member::link ? AE_IFLNK : (member.kind == Member::folder ? AE_IFDIR : AE_IFREG);
    archive_entry_set_mode(entry.get(), type | (member.kind == Member::file ? 0644U : 0755U));
    archive_entry_set_size(entry.get(), member.size);
    if (member.kind == Member::link) archive_entry_set_symlink(entry.get(), member.target.c_str());
    check(archive_write_header(tar_.get(), entry.get()));
  }

  void add(std::string_view bytes) override {
    check(archive_write_data(tar_.get(), bytes.data(), bytes.size()));
  }

  void finish() override {
    check(archive_write_close(tar_.get()));
    file_.finish();
  }

 private:
  static la_ssize_t write(archive* /*tar*/, void* self, const void* bytes, std::size_t count) {
    auto& writer = *static_cast<TarWriter*>(self);
    return writer.failure_.catch_from([&] {
      writer.file_.put({static_cast<const char*>(bytes), count});
      return count;
    });
  }

  void check(la_ssize_t result) const { failure_.check(tar_.get(), result); }

  ZstdWriter file_;
  CallbackFailure failure_;
  std::unique_ptr<archive, decltype(&archive_write_free)> tar_{archive_write_new(), archive_write_free};
};

struct TarSource {
  ZstdReader file;
  CallbackFailure failure{};

  static la_ssize_t read(archive* /*tar*/, void* self, const void** bytes) {
    auto& source = *static_cast<TarSource*>(self);
    return source.failure.catch_from([&] {
      const std::string_view piece = source.file.take(kTarPieceBytes);
      *bytes = piece.data();
      return piece.size();
    });
  }
};

Member member_of(archive_entry* entry) {
  const auto text = [](const char* given) { return std::string(given == nullptr ? "" : given); };
  const std::string name = text(archive_entry_pathname(entry));
  const unsigned type = archive_entry_hardlink(entry) == nullptr ? archive_entry_filetype(entry) : 0;
  if (type == AE_IFDIR) return {Member::folder, name};
  if (type == AE_IFLNK) return {Member::link, name, 0, text(archive_entry_symlink(entry))};
  if (type != AE_IFREG || archive_entry_sparse_count(entry) > 0)
    refuse_damaged(printable(shorten(name, 200)) + " is not a file, a folder or a link");
  return {(archive_entry_perm(entry) & 0100U) != 0 ? Member::program : Member::file, name,
          archive_entry_size(entry)};
}

}  // namespace

std::unique_ptr<MemberSink> tar_writer(const Path& path) { return std::make_unique<TarWriter>(path); }

void read_tar(const Path& path, MemberSink& sink) {
  TarSource source{ZstdReader(path)};
  const std::unique_ptr<archive, decltype(&archive_read_free)> tar(archive_read_new(), archive_read_free);
  const auto check = [&](la_ssize_t result) { return source.failure.check(tar.get(), result); };
  check(archive_read_support_format_tar(tar.get()));
  check(archive_read_open(tar.get(), &source, nullptr, TarSource::read, nullptr));
  std::string piece(kTarPieceBytes, '\0');
  for (archive_entry* entry = nullptr; check(archive_read_next_header(tar.get(), &entry)) != ARCHIVE_EOF;) {
    const Member member = member_of(entry);
    sink.begin(member);
    for (std::int64_t left = member.size; left > 0;) {
      const la_ssize_t count = check(archive_read_data(tar.get(), piece.data(), piece.size()));
      if (count <= 0) refuse_damaged("it is cut short");
      sink.add({piece.data(), static_cast<std::size_t>(count)});
      left -= count;
    }
  }
  sink.finish();
}

}  // namespace sok::python
