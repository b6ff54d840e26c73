// Creates a server, waits until it answers a query, and deletes it.
// Usage: lifecycle SERVER_FILE RECEIPT
#include <spark_on_k8s/client.h>

#include <iostream>

namespace sok = spark_on_k8s;
using namespace std::chrono_literals;

namespace {

void use(const sok::Client& client, const sok::Server& server) {
  const auto show = [](const sok::Event& event) { std::cerr << event.message << '\n'; };
  const sok::Tunnel tunnel = client.tunnel(server, {.timeout = 5min, .on_event = show});
  std::cout << "Spark " << tunnel.runtime().spark_version << " answers at " << tunnel.url() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: lifecycle SERVER_FILE RECEIPT\n";
    return 2;
  }
  try {
    const sok::Client client;
    const sok::Server server = client.create({.file = argv[1]});
    try {
      // Should this program be killed: spark-on-k8s connect server delete RECEIPT
      sok::write_receipt(server, argv[2]);
      use(client, server);
    } catch (const sok::Error&) {
      client.remove(server);
      throw;
    }
    client.remove(server, sok::Removal::until_gone);
    std::cout << server.driver.app_id << " is " << client.status(server).status << '\n';
  } catch (const sok::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    for (const sok::Finding& finding : error.findings) std::cerr << "  " << finding.next_step << '\n';
    return 1;
  }
}
