// SPDX-License-Identifier: Apache-2.0
#include "node_cri/streaming.h"

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/base_url.h"
#include "keelson/http/multiplexer.h"
#include "keelson/http/socket_transport.h"
#include "keelson/http/spdy.h"

namespace keelson::cri {
namespace {

using http::Lane;
using node::ProcessStreams;

constexpr absl::Duration kStreamOpening = absl::Seconds(30);
constexpr std::size_t kMaxRuntimeReportBytes = 64 << 10;

absl::StatusOr<std::unique_ptr<http::Duplex>> DialStreams(const Context& ctx,
                                                          const std::string& url,
                                                          const char* protocol) {
  KEELSON_ASSIGN_OR_RETURN(const auto base, http::BaseUrl::Parse(url, "the runtime's stream URL"));
  // A runtime that streams over TLS has a certificate of its own making.
  KEELSON_ASSIGN_OR_RETURN(
      const auto transport,
      http::MakeSocketTransport({.url = Cat(base.tls ? "https://" : "http://", base.authority),
                                 .tls = {.insecure_skip_verify = base.tls}}));
  const Context opening = ctx.WithTimeout(kStreamOpening);
  KEELSON_ASSIGN_OR_RETURN(
      const auto reply,
      transport->Send(opening, {.method = "POST",
                                .target = base.prefix,
                                .headers = {{"Connection", "Upgrade"},
                                            {"Upgrade", std::string(http::spdy::kUpgrade)},
                                            {"X-Stream-Protocol-Version", protocol}}}));
  if (std::unique_ptr<http::Duplex> connection = reply->TakeDuplex()) return connection;
  return absl::InternalError(Cat("the runtime's streaming server answered ", reply->status(), ": ",
                                 reply->ReadAll(opening, kMaxRuntimeReportBytes).value_or("")));
}

// A connection, its lanes, and the threads that copy to and from those. They wait on the socket.
class StreamSession {
 public:
  using Copy = std::function<absl::Status(const Context&)>;

  StreamSession(const Context& outer, std::unique_ptr<http::Duplex> connection)
      : ctx_(outer.WithStop(stop_.get_token())),
        connection_(std::move(connection)),
        multiplexer_(http::Multiplexer::Create(*connection_, http::Framing::kSpdyClient)) {
    Feed([this](const Context& ctx) { return multiplexer_->Run(ctx); });
  }

  ~StreamSession() { stop_.request_stop(); }

  // Null unless it is `wanted`.
  absl::StatusOr<Lane*> Open(bool wanted, const char* type, http::Headers headers = {}) {
    if (!wanted) return nullptr;
    headers.Add("streamtype", type);
    KEELSON_ASSIGN_OR_RETURN(lanes_.emplace_back(),
                             multiplexer_->Open(ctx_.WithTimeout(kStreamOpening), headers));
    return lanes_.back().get();
  }

  // For what need not finish.
  void Feed(Copy copy) {
    feeders_.emplace_back(
        [this, copy = std::move(copy)] { Guarded([&] { return copy(ctx_); }).IgnoreError(); });
  }

  // Passes on all that a lane has. If the caller takes no more, that ends the session.
  void Drain(Lane& lane, std::function<absl::Status(const Context&, std::string_view)> write) {
    drains_.emplace_back([this, &lane, write = std::move(write)] {
      for (std::string piece; lane.Read(ctx_, piece).value_or(false); piece.clear()) {
        if (!Guarded([&] { return write(ctx_, piece); }).ok()) stop_.request_stop();
      }
    });
  }

  // What the runtime says on the lane for its report, once all else has been drained. It may reset
  // a lane that it is done with, so no lane's way of ending tells anything.
  absl::StatusOr<std::string> AwaitReport(Lane& lane) {
    std::string report;
    while (lane.Read(ctx_, report).value_or(false)) {
      report.resize(std::min(report.size(), kMaxRuntimeReportBytes));
    }
    drains_.clear();
    KEELSON_RETURN_IF_ERROR(ctx_.status());
    return report;
  }

 private:
  std::stop_source stop_;
  const Context ctx_;
  const std::unique_ptr<http::Duplex> connection_;
  const std::unique_ptr<http::Multiplexer> multiplexer_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<std::jthread> feeders_;
  std::vector<std::jthread> drains_;
};

// `source` is a Duplex or ProcessStreams. However it ends, so does the lane.
template <typename Source>
absl::Status CopyToLane(const Context& ctx, Source& source, Lane& lane) {
  for (std::string piece; source.Read(ctx, piece).value_or(false); piece.clear()) {
    KEELSON_RETURN_IF_ERROR(lane.Write(ctx, piece));
  }
  lane.Finish();
  return lane.Flush(ctx);
}

absl::Status CopySizes(const Context& ctx, ProcessStreams& streams, Lane& lane) {
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(const std::optional<TerminalSize> size, streams.NextSize(ctx));
    if (!size) return absl::OkStatus();
    KEELSON_RETURN_IF_ERROR(
        lane.Write(ctx, Cat(R"({"Width":)", size->columns, R"(,"Height":)", size->rows, "}\n")));
  }
}

absl::StatusOr<int> ReportedExitCode(const std::string& report) {
  const Value status = ParseJson(report).value_or(Value());
  if (status["status"].as_string() == "Success") return 0;
  for (const Value& cause : status["details"]["causes"].as_array()) {
    int code = 0;
    if (cause["reason"].as_string() == "ExitCode" &&
        absl::SimpleAtoi(cause["message"].as_string(), &code)) {
      return code;
    }
  }
  absl::string_view message = status["message"].as_string();
  if (message.empty()) return absl::UnavailableError("the runtime's stream ended with no status");
  // The node's API says these again.
  for (const char* words : {"Internal error occurred: ", "error executing command in container: ",
                            "error attaching to container: "}) {
    absl::ConsumePrefix(&message, words);
  }
  return absl::InternalError(message);
}

}  // namespace

absl::StatusOr<int> StreamProcess(const Context& ctx, const std::string& url,
                                  const ProcessStreams::Opened& opened, ProcessStreams& streams) {
  KEELSON_ASSIGN_OR_RETURN(auto connection, DialStreams(ctx, url, "v4.channel.k8s.io"));
  StreamSession session(ctx, std::move(connection));
  KEELSON_ASSIGN_OR_RETURN(Lane* const status, session.Open(true, "error"));
  KEELSON_ASSIGN_OR_RETURN(Lane* const input, session.Open(opened.input, "stdin"));
  KEELSON_ASSIGN_OR_RETURN(Lane* const output, session.Open(opened.output, "stdout"));
  KEELSON_ASSIGN_OR_RETURN(Lane* const errors, session.Open(opened.errors, "stderr"));
  KEELSON_ASSIGN_OR_RETURN(Lane* const sizes, session.Open(opened.terminal, "resize"));
  if (sizes != nullptr) {
    session.Feed([&streams, sizes](const Context& own) { return CopySizes(own, streams, *sizes); });
  }
  if (input != nullptr) {
    session.Feed(
        [&streams, input](const Context& own) { return CopyToLane(own, streams, *input); });
  }
  if (output != nullptr) session.Drain(*output, std::bind_front(&ProcessStreams::Write, &streams));
  if (errors != nullptr) {
    session.Drain(*errors, std::bind_front(&ProcessStreams::WriteError, &streams));
  }
  KEELSON_ASSIGN_OR_RETURN(const std::string report, session.AwaitReport(*status));
  return ReportedExitCode(report);
}

absl::Status StreamPort(const Context& ctx, const std::string& url, std::uint16_t port,
                        http::Duplex& caller) {
  KEELSON_ASSIGN_OR_RETURN(auto connection, DialStreams(ctx, url, "portforward.k8s.io"));
  StreamSession session(ctx, std::move(connection));
  const http::Headers pair = {{"port", Cat(port)}, {"requestid", "0"}};
  KEELSON_ASSIGN_OR_RETURN(Lane* const errors, session.Open(true, "error", pair));
  KEELSON_ASSIGN_OR_RETURN(Lane* const data, session.Open(true, "data", pair));
  session.Feed([&caller, data](const Context& own) { return CopyToLane(own, caller, *data); });
  session.Drain(*data, [&caller](const Context& own, std::string_view bytes) {
    caller.Queue(bytes);
    return caller.Flush(own);
  });
  KEELSON_ASSIGN_OR_RETURN(const std::string report, session.AwaitReport(*errors));
  if (report.empty()) return absl::OkStatus();
  // The node's API names the port and the pod again.
  const std::size_t colon =
      report.starts_with("error forwarding") ? report.find(": ") : report.npos;
  return absl::UnavailableError(colon == report.npos ? report : report.substr(colon + 2));
}

}  // namespace keelson::cri
