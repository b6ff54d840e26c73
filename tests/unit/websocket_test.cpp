#include "kube/websocket.h"

#include <gtest/gtest.h>

namespace sok::kube {
namespace {

using namespace std::string_literals;

std::string unmasked(const std::string& frame, std::size_t mask_at) {
  std::string payload = frame.substr(mask_at + 4);
  for (std::size_t i = 0; i < payload.size(); ++i)
    payload[i] = static_cast<char>(payload[i] ^ frame[mask_at + i % 4]);
  return payload;
}

TEST(WebSocket, FramesAreReadHoweverTheyAreCut) {
  // A message in two frames around a ping, an empty message, and one with a long length.
  const std::string stream =
      "\x02\x03Hel\x89\x02hi\x80\x02lo\x82\x00\x82\x7e\x01\x00"s + std::string(256, 'x');
  for (const std::size_t step : {1, 3, 1000}) {
    FrameReader reader;
    std::string seen;
    for (std::size_t at = 0; at < stream.size(); at += step)
      ASSERT_TRUE(reader.read(stream.substr(at, step), [&](std::string_view piece, bool starts) {
        seen.append(starts ? "|" : "") += piece;
      }));
    EXPECT_EQ(seen, "|Hello|" + std::string(256, 'x'));
    const std::string pong = reader.take_pong();
    EXPECT_EQ(pong.substr(0, 2) + unmasked(pong, 2), "\x8a\x82hi");
    EXPECT_EQ(reader.take_pong(), "");
  }
}

TEST(WebSocket, ACloseAMaskAndAnUnknownFrameEndIt) {
  for (const std::string& frame : {"\x88\x00"s, "\x82\x81"s, "\xc2\x00"s, "\x83\x00"s, "\x89\x7e\x01\x00"s})
    EXPECT_FALSE(FrameReader().read(frame, {}));
}

TEST(WebSocket, EachLengthHasItsShortestForm) {
  for (const auto& [size, header] :
       {std::pair{125, "\x82\xfd"s}, {126, "\x82\xfe\x00\x7e"s}, {65537, "\x82\xff\0\0\0\0\0\x01\0\x01"s}}) {
    std::string frame;
    append_binary_message(frame, std::string(size, 'a'));
    EXPECT_EQ(frame.substr(0, header.size()), header);
    EXPECT_EQ(unmasked(frame, header.size()), std::string(size, 'a'));
  }
}

}  // namespace
}  // namespace sok::kube
