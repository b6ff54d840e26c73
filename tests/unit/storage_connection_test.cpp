#include <gmock/gmock.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <future>

#include "kube/tunnel.h"
#include "scripted_storage.h"
#include "test_folder.h"

namespace sok::storage {
namespace {

class StorageConnection : public testing::Test {
 protected:
  void remove_a_file() {
    server.files["disk:/a"] = "a";
    EXPECT_TRUE(server.transfer().remove("disk:/a", false));
  }

  std::string ask_for_something_new(const std::string& body = "") {
    return error_from([&] {
      with_connection(server.access(), {}, [&](Connection& connection, const Facts& /*facts*/) {
        connection.ask(static_cast<Request>(200), "disk:/a")
            .put_bytes(body)
            .put_bytes(body)
            .expect_ok("disk:/a");
      });
    });
  }

  scripted::ScriptedStorage server;
};

TEST_F(StorageConnection, OneServesManyCallsAndKeepsItsFacts) {
  remove_a_file();
  remove_a_file();
  EXPECT_TRUE(server.transfer().facts().has_disk);
  EXPECT_EQ(server.transfer().facts().shared_paths, (Strings{"/team", "/models"}));
  EXPECT_EQ(server.lines.size(), 1);
  EXPECT_EQ(server.served[Request::stat], 0);
}

TEST_F(StorageConnection, AnotherSecretOrAddressGetsItsOwn) {
  remove_a_file();
  server.secret = "another";
  remove_a_file();
  Access elsewhere = server.access();
  elsewhere.address.port = 2;
  EXPECT_TRUE(Transfer(elsewhere, {}, {}).facts().has_disk);
  EXPECT_EQ(server.lines.size(), 3);
}

TEST_F(StorageConnection, AnOldOneIsUsedOnceItHasAnswered) {
  remove_a_file();
  server.clock += 1h;
  remove_a_file();
  EXPECT_EQ(server.lines.size(), 1);
  EXPECT_EQ(server.served[Request::stat], 1);
}

TEST_F(StorageConnection, AStaleOneIsReplacedWithNoPauseAndNoRepeatedRequest) {
  using Line = scripted::ScriptedStorage::Line;
  const std::vector<std::pair<bool Line::*, Millis>> faults = {
      {&Line::is_closed, 0s}, {&Line::is_dead, 0s}, {&Line::is_dead, 1h}, {&Line::is_silent, 1h}};
  remove_a_file();
  for (const auto& [fault, age] : faults) {
    *server.lines.back().*fault = true;
    server.clock += age;
    remove_a_file();
  }
  EXPECT_EQ(server.lines.size(), 5);
  EXPECT_EQ(server.served[Request::remove], 5);
  EXPECT_EQ(server.pauses, 0);
}

TEST_F(StorageConnection, AnOldOneThatLosesAnswersNeverCarriesTheRequest) {
  remove_a_file();
  server.clock += 1h;
  server.lines.back()->bytes_left = 14;  // enough for either request, and for no answer
  remove_a_file();
  EXPECT_EQ(server.served[Request::remove], 2);
}

TEST_F(StorageConnection, OneWithUnreadAnswersIsNotUsedAgain) {
  const auto ask_twice = [](Connection& connection, const Facts& /*facts*/) {
    connection.ask(Request::stat, "disk:/b").ask(Request::stat, "disk:/b").expect_ok("disk:/b");
  };
  EXPECT_EQ(error_from([&] { with_connection(server.access(), {}, ask_twice); }), "disk:/b does not exist");
  remove_a_file();
  with_connection(server.access(), {}, [](Connection& connection, const Facts& /*facts*/) {
    connection.ask(Request::stat, "disk:/b").ask(Request::stat, "disk:/b").status("disk:/b");
  });
  remove_a_file();
  EXPECT_EQ(server.lines.size(), 3);
}

TEST_F(StorageConnection, ThreadsNeverShareOne) {
  for (std::size_t size = 0; size < 4; ++size)
    server.files[fmt::format("disk:/{}", size)] = std::string(size, 'x');
  std::vector<std::future<void>> threads;
  for (std::int64_t size = 0; size < 4; ++size) {
    threads.push_back(std::async(std::launch::async, [&, size] {
      for (int i = 0; i < 200; ++i)
        EXPECT_EQ(server.transfer().list(fmt::format("disk:/{}", size), Transfer::Depth::self).at(0).size,
                  size);
    }));
  }
  for (auto& thread : threads) thread.get();
  EXPECT_LE(server.lines.size(), 4);
}

TEST_F(StorageConnection, OnlyAFewStayOpen) {
  for (int i = 0; i < 20; ++i) {
    server.secret = random_hex(16);
    remove_a_file();
  }
  EXPECT_EQ(std::ranges::count_if(server.lines, [](const auto& line) { return line.use_count() > 1; }), 8);
}

TEST_F(StorageConnection, AnUnknownRequestFailsAtOnceEvenWhileItIsBeingSent) {
  EXPECT_THAT(ask_for_something_new(), testing::EndsWith(": unknown request"));
  EXPECT_THAT(ask_for_something_new(std::string(kChunkBytes, 'x')), testing::EndsWith(": unknown request"));
  EXPECT_EQ(server.pauses, 0);
}

TEST_F(StorageConnection, AnOlderServerThatHangsUpOnARequestIsNoOutage) {
  server.answers_unknown_requests = false;
  EXPECT_THAT(ask_for_something_new(), testing::HasSubstr("from an earlier release"));
  EXPECT_EQ(server.pauses, 2);
}

TEST_F(StorageConnection, ARequestThatAllServersKnowOutlastsAnyNumberOfHangUps) {
  server.breaks_after.assign(20, 40);  // just past the greeting and its answer
  remove_a_file();
  EXPECT_EQ(server.pauses, 20);
}

TEST_F(StorageConnection, AnOutageIsOutlastedForTenMinutesOrUntilThereIsNoHope) {
  server.is_down = true;
  EXPECT_THAT(ask_for_something_new(), testing::StartsWith("the connection to the server's storage"));
  EXPECT_EQ(std::chrono::duration_cast<std::chrono::minutes>(server.clock.time_since_epoch()), 10min);
  Access access = server.access();
  access.check_hope = [] { fail(ErrorCode::not_found, "the server is gone"); };
  EXPECT_EQ(error_from([&] { static_cast<void>(Transfer(access, {}, {}).facts()); }), "the server is gone");
}

TEST(TcpChannel, IsQuietUntilItsPeerCloses) {
  const kube::Listener listener = kube::listen_on_loopback(0).value();
  const auto channel = tcp_network().dial({"127.0.0.1", listener.port});
  pollfd waiting{listener.socket.get(), POLLIN, 0};
  ASSERT_EQ(poll(&waiting, 1, 5000), 1);
  Descriptor peer(accept(listener.socket.get(), nullptr, nullptr));
  EXPECT_TRUE(channel->is_quiet());
  peer = {};
  std::string bytes;
  EXPECT_THROW(channel->receive(bytes, Context().within(5s)), Broken);
  EXPECT_FALSE(channel->is_quiet());
}

}  // namespace
}  // namespace sok::storage
