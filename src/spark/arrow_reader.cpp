#include "spark/arrow_reader.h"

#include <cstring>

#include "arrow_message_generated.h"
#include "base/error.h"

namespace sok::spark {
namespace {

void require(bool condition, std::string_view problem) {
  if (!condition) fail(ErrorCode::operation, "cannot read the server's Arrow result: {}", problem);
}

std::string_view slice(std::string_view bytes, std::int64_t offset, std::int64_t length) {
  require(offset >= 0 && length >= 0 && offset <= std::ssize(bytes) && length <= std::ssize(bytes) - offset,
          "a length points outside the data");
  return bytes.substr(offset, length);
}

std::string_view take_bytes(std::string_view& bytes, std::int64_t length) {
  const std::string_view taken = slice(bytes, 0, length);
  bytes.remove_prefix(length);
  return taken;
}

// Copied out, since nothing promises alignment.
template <typename T>
T load(const void* source, std::size_t index = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(source) + index * sizeof value, sizeof value);
  return value;
}

struct TextColumn {
  std::string_view validity;  // empty if there is no NULL
  std::string_view offsets;
  std::string_view data;

  [[nodiscard]] std::optional<std::string_view> cell(std::size_t row) const {
    if (!validity.empty() && (validity[row / 8] & (1 << (row % 8))) == 0) return std::nullopt;
    const std::int64_t start = load<std::int32_t>(offsets.data(), row);
    return slice(data, start, load<std::int32_t>(offsets.data(), row + 1) - start);
  }
};

std::size_t count_text_columns(const arrow::Schema& schema) {
  require(schema.endianness() == 0, "it is big-endian");
  require(schema.fields() != nullptr && schema.fields()->size() > 0, "it has no columns");
  for (const arrow::Field* field : *schema.fields()) {
    require(field->type_type() == arrow::Type_Utf8 && field->dictionary() == nullptr,
            "a column is not plain text");
  }
  return schema.fields()->size();
}

std::size_t read_batch(const arrow::RecordBatch& batch, std::string_view body, std::size_t width,
                       const RowSink& on_row) {
  require(batch.compression() == nullptr, "it is compressed");
  require(width > 0 && batch.nodes() != nullptr && batch.nodes()->size() == width &&
              batch.buffers() != nullptr && batch.buffers()->size() == 3 * width,
          "a batch does not match the schema");
  const std::int64_t rows = batch.length();
  if (rows == 0) return 0;
  const auto buffer = [&](std::size_t index) {
    const auto place = load<arrow::Buffer>(batch.buffers()->Data(), index);
    return slice(body, place.offset(), place.length());
  };
  std::vector<TextColumn> columns;
  for (std::size_t i = 0; i < width; ++i) {
    const auto node = load<arrow::FieldNode>(batch.nodes()->Data(), i);
    require(rows > 0 && node.length() == rows && rows < std::ssize(buffer(3 * i + 1)) / 4,
            "a column is cut short");
    columns.push_back({node.null_count() == 0 ? "" : slice(buffer(3 * i), 0, (rows + 7) / 8),
                       buffer(3 * i + 1), buffer(3 * i + 2)});
  }
  Row row(width);
  for (std::int64_t index = 0; index < rows; ++index) {
    for (std::size_t i = 0; i < width; ++i) row[i] = columns[i].cell(index);
    on_row(row);
  }
  return rows;
}

}  // namespace

std::size_t read_text_rows(std::string_view stream, const RowSink& on_row) {
  std::size_t width = 0;
  std::size_t rows = 0;
  while (!stream.empty()) {
    require(load<std::int32_t>(take_bytes(stream, 4).data()) == -1,
            "a message does not start with the marker");
    const std::string_view metadata = take_bytes(stream, load<std::int32_t>(take_bytes(stream, 4).data()));
    if (metadata.empty()) {
      require(stream.empty(), "there is more after its end");
      break;
    }
    const std::vector<std::uint8_t> aligned(metadata.begin(), metadata.end());
    flatbuffers::Verifier verifier(aligned.data(), aligned.size());
    require(arrow::VerifyMessageBuffer(verifier), "a message is damaged");
    const arrow::Message& message = *arrow::GetMessage(aligned.data());
    const std::string_view body = take_bytes(stream, message.body_length());
    if (const auto* schema = message.header_as_Schema()) {
      require(width == 0, "it has two schemas");
      width = count_text_columns(*schema);
    } else {
      require(message.header_as_RecordBatch() != nullptr, "a message is of an unexpected kind");
      rows += read_batch(*message.header_as_RecordBatch(), body, width, on_row);
    }
  }
  return rows;
}

}  // namespace sok::spark
