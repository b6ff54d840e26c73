#pragma once

#include "operations/create.h"
#include "spark_on_k8s/client.h"

// Between the public header's plain types and the operations' own.
namespace sok::api {

namespace pub = spark_on_k8s;

// Server options keep their flags, since ServerOptions takes those. The rest are fields and calls.
class CppWords : public Vocabulary {
 public:
  [[nodiscard]] std::string option(const OptionName& option) const override;
  [[nodiscard]] std::string action(const Action& action) const override;
};

operations::Description to_description(const pub::ServerOptions& given);
// Checks it as it would a receipt.
server::Identity to_identity(const pub::Server& server);
pub::Server to_server(const server::Identity& identity);
pub::Driver to_driver(const server::Driver& driver);
pub::Error to_error(const Failure& failure);

// Runs `work`, and lets only the public Error out.
template <typename Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    throw to_error(failure);
  } catch (const std::exception& unexpected) {
    throw pub::Error(pub::Error::Code::operation, fmt::format("unexpected failure: {}", unexpected.what()));
  }
}

}  // namespace sok::api
