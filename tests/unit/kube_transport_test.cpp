#include <gtest/gtest.h>

#include "kube/http_text.h"
#include "kube/proxy.h"

namespace sok::kube {

TEST(KubeProxy, NoProxyFollowsGoRules) {
  const std::vector<std::tuple<HostPort, const char*, bool>> cases = {
      {{"api.example.com", 443}, "example.com", true},
      {{"example.com", 443}, "example.com", true},
      {{"badexample.com", 443}, "example.com", false},
      {{"api.example.com", 443}, ".example.com", true},
      {{"example.com", 443}, ".example.com", false},
      {{"api.example.com", 443}, "*.example.com", true},
      {{"example.com", 443}, "*.example.com", false},
      {{"API.example.com", 443}, "a.org , Example.COM", true},
      {{"example.com", 443}, "example.com:443", true},
      {{"example.com", 6443}, "example.com:443", false},
      {{"example.com", 443}, "a.org example.com", false},
      {{"example.com", 443}, ",,", false},
      {{"example.com", 443}, "0.0.0.0/0", false},
      {{"10.1.2.3", 443}, "10.1.2.2/31", true},
      {{"10.1.2.4", 443}, "10.1.2.2/31", false},
      {{"10.1.2.3", 443}, "10.0.0.0/33", false},
      {{"10.1.2.3", 443}, "::/0", false},
      {{"10.1.2.3", 443}, "2.3", false},
      {{"fd00::1", 443}, "fd00:0::1", true},
      {{"fd00::1", 443}, "[fd00::1]:443", true},
      {{"fd00::1", 443}, "fc00::/7", true},
  };
  for (const auto& [address, list, expected] : cases) {
    EXPECT_EQ(matches_no_proxy(address, list), expected) << address.text() << " in " << list;
  }
}

TEST(KubeProxy, UrlsHaveKubectlsDefaultsAndKeepTheLoginApart) {
  const auto read = [](const char* url) {
    const auto proxy = parse_proxy(url);
    return proxy ? proxy->text() + " " + proxy->login : "refused";
  };
  EXPECT_EQ(read("proxy"), "http://proxy:80 ");
  EXPECT_EQ(read("HTTPS://proxy/"), "https://proxy:443 ");
  EXPECT_EQ(read("socks5h://[::1]"), "socks5://[::1]:1080 ");
  EXPECT_EQ(read("http://me@corp:p@ss%21@proxy:3128"), "http://proxy:3128 me@corp:p@ss%21");
  for (const char* url : {"socks4://proxy", "http://", "http://me:secret", "http://proxy:99999"}) {
    EXPECT_EQ(read(url), "refused") << url;
  }
}

TEST(KubeHttpText, AChunkedBodyIsWholeOnlyAtItsLastChunk) {
  const ResponseHead head{"HTTP/1.1 403 Forbidden\r\ntransfer-Encoding: Chunked"};
  const std::string_view bytes = "3;note\r\na\r\n\r\nA\r\n0123456789\r\n0\r\n";
  EXPECT_EQ(head.status(), 403);
  EXPECT_EQ(head.body_in(bytes), "a\r\n0123456789");
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(head.body_in(bytes.substr(0, size))) << size;
  EXPECT_FALSE(head.body_in("ffffffffffffffff\r\nabc\r\n0\r\n"));
}

TEST(KubeHttpText, OtherProtocolsAreABadGateway) {
  for (const char* text : {"", "SSH-2.0 101 x", "HTTP/1.1 4294967397 x", "HTTP/1.1"}) {
    EXPECT_EQ(ResponseHead{text}.status(), 502) << text;
  }
}

TEST(KubeHttpText, ASummarySurvivesMarkupThatNeverEnds) {
  EXPECT_EQ(page_summary("Denied <style>p {"), "Denied");
  EXPECT_EQ(page_summary("Denied <"), "Denied");
}

}  // namespace sok::kube
