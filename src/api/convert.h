#pragma once

#include "base/error.h"
#include "plan/options.h"
#include "server/handle.h"
#include "spark_on_k8s/client.h"

// Between the public header's plain types and the library's own.
namespace sok::api {

namespace pub = spark_on_k8s;

plan::ServerOptions to_options(const pub::ServerOptions& given);
// Checks it as it would a receipt.
server::Handle to_handle(const pub::Server& server);
pub::Server to_server(const server::Handle& handle);
// `fields` is a run or a list item.
pub::Driver to_driver(const Json& fields);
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
