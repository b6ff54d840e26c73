#include "spark/arrow_reader.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "base/error.h"

namespace sok::spark {
namespace {

using ArrowRows = std::vector<std::vector<std::optional<std::string>>>;

std::string arrow_stream(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(SOK_FIXTURES "/arrow/" + name + ".arrows", std::ios::binary).rdbuf();
  return bytes.str();
}

// From a block of exactly this size, so that AddressSanitizer sees a read past either end.
ArrowRows arrow_rows(std::string_view stream) {
  const std::vector<char> block(stream.begin(), stream.end());
  ArrowRows rows;
  const std::size_t count = read_text_rows(
      {block.data(), block.size()}, [&](const Row& row) { rows.emplace_back(row.begin(), row.end()); });
  EXPECT_EQ(count, rows.size());
  return rows;
}

std::string arrow_refusal(std::string_view stream) {
  try {
    arrow_rows(stream);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST(ArrowReader, TellsNullFromEmpty) {
  const ArrowRows expected = {{"a", std::nullopt},
                              {std::nullopt, std::nullopt},
                              {"", std::nullopt},
                              {std::string("日本\n\0", 8), "x"}};
  EXPECT_EQ(arrow_rows(arrow_stream("text")), expected);
}

TEST(ArrowReader, ReadsEveryBatch) {
  ArrowRows expected = {{"1"}};
  for (int n = 9; n < 20; ++n)
    expected.push_back({n % 3 == 0 ? std::optional(std::to_string(n)) : std::nullopt});
  EXPECT_EQ(arrow_rows(arrow_stream("batches")), expected);
}

TEST(ArrowReader, RefusesWhatItWouldMisread) {
  for (const char* name : {"numbers", "dictionary", "large"})
    EXPECT_THAT(arrow_refusal(arrow_stream(name)), testing::HasSubstr("not plain text"));
  EXPECT_THAT(arrow_refusal(arrow_stream("compressed")), testing::HasSubstr("compressed"));
  EXPECT_THAT(arrow_refusal(arrow_stream("text") + arrow_stream("text")),
              testing::HasSubstr("after its end"));
}

TEST(ArrowReader, ACutStreamGivesWholeBatchesOrAnError) {
  const std::string stream = arrow_stream("text");
  int refused = 0;
  for (std::size_t length = 1; length < stream.size(); ++length) {
    if (!arrow_refusal(stream.substr(0, length)).empty()) {
      ++refused;
    } else {
      EXPECT_THAT(arrow_rows(stream.substr(0, length)).size(), testing::AnyOf(0, 4));
    }
  }
  EXPECT_EQ(refused, stream.size() - 3);  // all but the cuts after the schema and after the batch
}

TEST(ArrowReader, ADamagedByteGivesAnErrorOrTheSameShape) {
  const std::string stream = arrow_stream("text");
  for (std::size_t position = 0; position < stream.size(); ++position) {
    for (const char byte : {'\x00', '\x7f', '\x80', '\xff'}) {
      std::string damaged = stream;
      damaged[position] = byte;
      if (!arrow_refusal(damaged).empty()) continue;
      EXPECT_THAT(arrow_rows(damaged), testing::Each(testing::SizeIs(2))) << "at " << position;
    }
  }
}

}  // namespace sok::spark
