#include "spark/session.h"

#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>

#include "base/encoding.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/version.h"
#include "connect.grpc.pb.h"

#if __has_include(<absl/log/globals.h>)
#include <absl/log/globals.h>
#endif

namespace sok::spark {
namespace {

using Stub = wire::SparkConnectService::Stub;
using OnResponse = std::function<void(const wire::ExecuteResponse&)>;

std::shared_ptr<grpc::Channel> open_channel(const Target& target) {
  [[maybe_unused]] static const bool initialised = [] {
  // Each failure is reported through its status.
#if __has_include(<absl/log/globals.h>)
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
    gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
#endif
    grpc_init();  // so that it is not torn down between attempts
    return true;
  }();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(256 << 20);
  arguments.SetUserAgentPrefix(fmt::format("spark-on-k8s/{}", version()));
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // a new session inherits no back-off
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 1 << 20);  // errors travel there, and can pass the usual 8 KiB
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // The server keeps the last 10 MiB that it sent, so no more than that may be under way when a stream
  // breaks.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 << 20);
  if (!target.may_use_proxy()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel("dns:///" + target.address.text(),
                                   target.tls ? grpc::SslCredentials({}) : grpc::InsecureChannelCredentials(),
                                   arguments);
}

// Some exceptions, such as a stack overflow, have no message.
std::string describe_silent_failure(const grpc::Status& status) {
  wire::ErrorDetails details;
  const bool known = details.ParseFromString(status.error_details()) && !details.details().empty();
  return known ? "Spark failed with " + details.details(0).info().exception_class()
               : "Spark failed without a message, as it does when a statement nests too deeply; the driver's "
                 "log has the cause";
}

}  // namespace

class Session::Channel {
 public:
  Channel(const Target& target, std::optional<Patience> patience)
      : target_(target), patience_(std::move(patience)), stub_(open_channel(target)) {}

  template <typename Request, typename Response>
  Response call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                Request request, const Context& context) {
    Response response;
    outlast_outages(context, [&] {
      run(request, context,
          [&](grpc::ClientContext& rpc) { return (stub_.*method)(&rpc, request, &response); });
    });
    return response;
  }

  void stream(wire::ExecuteRequest request, const Context& context, const OnResponse& on_response) {
    executing_ = true;
    patience_ ? stream_resumably(request, context, on_response)
              : read_stream(&Stub::ExecutePlan, request, context, on_response);
    executing_ = false;
  }

  void cancel(const Context& context) {
    if (!std::exchange(executing_, false)) return;
    wire::InterruptRequest interrupt;
    interrupt.set_scope(wire::InterruptRequest::ALL);
    call(&Stub::Interrupt, interrupt, context);
  }

  // Runs after Ctrl-C too, so it has a short deadline of its own.
  void release() {
    if (!opened_) return;
    patience_.reset();
    const Context context = Context().within(2s);
    cancel(context);
    call(&Stub::ReleaseSession, wire::ReleaseRequest(), context);
  }

 private:
  template <typename Work>
  void outlast_outages(const Context& context, const Work& work) {
    for (last_heard_ = Clock::now();; context.sleep(500ms, "waiting for Spark to answer again")) {
      try {
        return work();
      } catch (const Unreachable&) {
        if (!patience_ || Clock::now() - last_heard_ > patience_->limit) throw;
      }
      try {
        patience_->check_hope();
      } catch (const Error& hopeless) {
        throw Unreachable(hopeless.message);
      }
    }
  }

  template <typename Request, typename Method>
  void read_stream(Method method, Request& request, const Context& context, const OnResponse& on_response) {
    run(request, context, [&](grpc::ClientContext& rpc) {
      const auto reader = (stub_.*method)(&rpc, request);
      try {
        for (wire::ExecuteResponse response; reader->Read(&response); last_heard_ = Clock::now())
          on_response(response);
      } catch (...) {
        rpc.TryCancel();
        throw;
      }
      return reader->Finish();
    });
  }

  // The server knows the query by an ID of ours, and refuses a second one with that ID.
  void stream_resumably(wire::ExecuteRequest& request, const Context& context,
                        const OnResponse& on_response) {
    request.set_operation_id(random_uuid());
    request.add_options()->mutable_reattach()->set_allowed(true);
    wire::ReattachRequest resume;
    resume.set_operation_id(request.operation_id());
    bool sent = false;
    bool complete = false;
    const OnResponse take = [&](const wire::ExecuteResponse& response) {
      resume.set_last_response_id(response.response_id());
      complete = response.has_complete();
      on_response(response);
    };
    // The server also ends a stream by itself, every two minutes.
    while (!complete) {
      try {
        outlast_outages(context, [&] {
          if (complete) return;
          std::exchange(sent, true) ? read_stream(&Stub::ReattachExecute, resume, context, take)
                                    : read_stream(&Stub::ExecutePlan, request, context, take);
        });
      } catch (const SparkError& error) {
        const std::string_view words = error.what();
        if (words.starts_with("[INVALID_HANDLE.OPERATION_NOT_FOUND]") && !resume.has_last_response_id()) {
          sent = false;  // it never arrived
        } else if (!words.starts_with("[INVALID_HANDLE.OPERATION_ALREADY_EXISTS]")) {
          if (words.starts_with("[INVALID_HANDLE.") || words.starts_with("[INVALID_CURSOR."))
            throw Unreachable(error.message);
          throw;
        }
      }
    }
  }

  template <typename Request, typename Invoke>
  void run(Request& request, const Context& context, const Invoke& invoke) {
    request.set_session_id(id_);
    request.mutable_user()->set_id(target_.user_id.empty() ? "spark-on-k8s" : target_.user_id);
    grpc::ClientContext rpc;
    if (!target_.token.empty()) rpc.AddMetadata("authorization", "Bearer " + target_.token);
    for (const auto& [name, value] : target_.headers) rpc.AddMetadata(name, value);
    if (context.limited())
      rpc.set_deadline(std::chrono::system_clock::now() + context.remaining(24h * 365) + 5ms);
    const std::stop_callback cancel(context.stop(), [&] { rpc.TryCancel(); });
    check(invoke(rpc), context);
  }

  void check(const grpc::Status& status, const Context& context) {
    const std::string url = endpoint_url(target_.address);
    const grpc::StatusCode code = status.error_code();
    if (code == grpc::OK || code == grpc::INTERNAL) opened_ = true;
    if (status.ok()) return;
    context.check("waiting for Spark at " + url);
    std::string message = status.error_message();
    if (!target_.token.empty()) message = replace_all(message, target_.token, kRedacted);
    message = redact(message);
    // No retry gets past these two.
    const bool in_handshake = code == grpc::UNAVAILABLE && target_.tls;
    if (in_handshake && contains(message, "wrong version number")) {
      fail(ErrorCode::operation,
           "{} does not speak TLS; for a tunnel or a server of this tool, set tls = false in the profile",
           url);
    }
    if (in_handshake &&
        (contains(message, "certificate verify failed") || contains(message, "is not in peer certificate"))) {
      fail(
          ErrorCode::operation,
          "the certificate of {} is not trusted (for a private CA, set GRPC_DEFAULT_SSL_ROOTS_FILE_PATH): {}",
          url, message);
    }
    if (code == grpc::UNAVAILABLE || code == grpc::CANCELLED)
      throw Unreachable(fmt::format("no answer from Spark at {}: {}", url, message));
    if (code == grpc::UNAUTHENTICATED || code == grpc::PERMISSION_DENIED) {
      fail(ErrorCode::operation, "Spark at {} {}: {}", url,
           target_.token.empty() ? "needs a token" : "refused the token", message);
    }
    if (code == grpc::UNIMPLEMENTED)
      fail(ErrorCode::operation, "{} is no Spark Connect server: {}", url, message);
    throw SparkError(trim(message).empty() ? describe_silent_failure(status) : without_stack(message));
  }

  Target target_;
  std::optional<Patience> patience_;
  Clock::time_point last_heard_;
  Stub stub_;
  std::string id_ = random_uuid();
  bool opened_ = false;
  bool executing_ = false;
};

Session::Session(const Target& target, std::optional<Patience> patience)
    : channel_(std::make_unique<Channel>(target, std::move(patience))) {}

Session::~Session() {
  try {
    channel_->release();
  } catch (const Failure&) {
    // The server is out of reach, and will expire the session itself.
  }
}

void Session::cancel() {
  try {
    channel_->cancel(Context().within(2s));
  } catch (const Failure&) {
    // The next statement meets the outage too.
  }
}

std::string Session::spark_version(const Context& context) {
  wire::AnalyzeRequest request;
  request.mutable_spark_version();
  return channel_->call(&Stub::AnalyzePlan, request, context).spark_version().text();
}

std::string Session::setting(const std::string& key, const Context& context) {
  wire::ConfigRequest request;
  request.mutable_operation()->mutable_get_option()->add_keys(key);
  const wire::ConfigResponse response = channel_->call(&Stub::Config, request, context);
  return response.pairs().empty() ? "" : response.pairs(0).value();
}

void Session::configure(const StringMap& settings, const Context& context) {
  wire::ConfigRequest request;
  for (const auto& [key, value] : settings) {
    wire::Pair* pair = request.mutable_operation()->mutable_set()->add_pairs();
    pair->set_key(key);
    pair->set_value(value);
  }
  channel_->call(&Stub::Config, request, context);
}

wire::DataType Session::schema(const wire::Plan& plan, const Context& context) {
  wire::AnalyzeRequest request;
  *request.mutable_schema()->mutable_plan() = plan;
  return channel_->call(&Stub::AnalyzePlan, request, context).schema().type();
}

void Session::execute(const wire::Plan& plan, const Context& context,
                      const std::function<void(const wire::ExecuteResponse&)>& on_response) {
  wire::ExecuteRequest request;
  *request.mutable_plan() = plan;
  channel_->stream(std::move(request), context, on_response);
}

std::string without_stack(std::string_view message) {
  for (const char* start : {"\n\tat ", "\nDriver stacktrace:", "\nJVM stacktrace:", ";\n"}) {
    // A syntax error quotes the query, where a semicolon before a line break starts no plan.
    if (*start != ';' || !contains(message, "== SQL ==")) message = message.substr(0, message.find(start));
  }
  return std::string(trim(message));
}

}  // namespace sok::spark
