// SPDX-License-Identifier: Apache-2.0
#include "node/api/processes.h"

#include <algorithm>
#include <array>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::node {
namespace {

// In the order of their channels, and with SPDY's names.
enum ProcessLane { kInputLane, kOutputLane, kErrorsLane, kOutcomeLane, kSizesLane, kProcessLanes };
constexpr std::array<std::string_view, kProcessLanes> kStreamTypes = {"stdin", "stdout", "stderr",
                                                                      "error", "resize"};

constexpr absl::Duration kLaneOpening = absl::Seconds(30);
constexpr std::size_t kMaxSizeMessageBytes = 1 << 10;

std::uint16_t TerminalExtent(const Value& number) {
  return static_cast<std::uint16_t>(std::clamp<std::int64_t>(number.as_int(), 0, UINT16_MAX));
}

class LaneStreams final : public ProcessStreams {
 public:
  explicit LaneStreams(const ProcessRequest& request) : request_(request) {}

  // Waits until the caller has opened what it said that it would.
  absl::Status Gather(const Context& ctx, http::Multiplexer& lanes,
                      const StreamProtocol& protocol) {
    const Opened& asked = request_.opened;
    const bool channels = protocol.has_channels();
    std::array<bool, kProcessLanes> wanted = {
        asked.input, asked.output, asked.errors, true,
        asked.terminal && (channels || protocol.version >= 3)};
    for (std::size_t count = 0;
         channels ? count < kProcessLanes : wanted != std::array<bool, kProcessLanes>{}; ++count) {
      KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<http::Lane> lane, lanes.Accept(ctx));
      for (std::size_t i = 0; i < kProcessLanes && lane != nullptr; ++i) {
        const bool is_it =
            channels ? i == count : lane->headers().Get("streamtype") == kStreamTypes[i];
        if (is_it && std::exchange(wanted[i], false)) lanes_[i].swap(lane);
      }
    }
    // An empty message tells a WebSocket's client that all is set.
    if (channels)
      lanes_[asked.output ? kOutputLane : asked.errors ? kErrorsLane : kOutcomeLane]->Queue({});
    return absl::OkStatus();
  }

  http::Lane& outcome() const { return *lanes_[kOutcomeLane]; }

  Opened opened() const override {
    Opened opened = request_.opened;
    opened.terminal = request_.terminal;
    return opened;
  }

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    if (lanes_[kInputLane] == nullptr) return false;
    return lanes_[kInputLane]->Read(ctx, out);
  }

  absl::Status Write(const Context& ctx, std::string_view bytes) override {
    return WriteTo(kOutputLane, ctx, bytes);
  }

  absl::Status WriteError(const Context& ctx, std::string_view bytes) override {
    return WriteTo(kErrorsLane, ctx, bytes);
  }

  // They come as JSON objects, back to back.
  absl::StatusOr<std::optional<TerminalSize>> NextSize(const Context& ctx) override {
    while (sizes_.find('}') == sizes_.npos) {
      if (lanes_[kSizesLane] == nullptr) return std::nullopt;
      if (sizes_.size() > kMaxSizeMessageBytes) return BadSizeError();
      KEELSON_ASSIGN_OR_RETURN(const bool more, lanes_[kSizesLane]->Read(ctx, sizes_));
      if (!more) return std::nullopt;
    }
    const std::size_t end = sizes_.find('}') + 1;
    const absl::StatusOr<Value> size = ParseJson(std::string_view(sizes_).substr(0, end));
    sizes_.erase(0, end);
    if (!size.ok()) return BadSizeError();
    // Go reads the names in any case, and some clients rely on that.
    const auto extent = [&size](const char* name, const char* lower) {
      return TerminalExtent((*size)[size->Find(name) != nullptr ? name : lower]);
    };
    return TerminalSize{extent("Width", "width"), extent("Height", "height")};
  }

 private:
  absl::Status WriteTo(ProcessLane lane, const Context& ctx, std::string_view bytes) {
    return lanes_[lane] != nullptr ? lanes_[lane]->Write(ctx, bytes) : ctx.status();
  }

  // Whatever else comes is dropped, so that it does not hold up the input.
  absl::Status BadSizeError() {
    lanes_[kSizesLane] = nullptr;
    sizes_.clear();
    return absl::InvalidArgumentError("a terminal's size is not a JSON object");
  }

  const ProcessRequest& request_;
  std::array<std::unique_ptr<http::Lane>, kProcessLanes> lanes_;
  std::string sizes_;
};

Value OutcomeStatus(const absl::StatusOr<int>& exit, bool attached) {
  Value status = Value::Map{{"metadata", Value::Map()}, {"status", "Success"}};
  if (exit.value_or(1) == 0) return status;
  status.Ensure("status") = "Failure";
  Value& cause = status.Ensure("details").Ensure("causes").mutable_array().emplace_back();
  if (exit.ok()) {
    cause = Value::Map{{"reason", "ExitCode"}, {"message", Cat(*exit)}};
    status.Ensure("reason") = "NonZeroExitCode";
    status.Ensure("message") =
        Cat("command terminated with non-zero exit code: exit status ", *exit);
    return status;
  }
  const std::string why =
      Cat(attached ? "error attaching to container: " : "error executing command in container: ",
          exit.status().message());
  cause = Value::Map{{"message", why}};
  status.Ensure("reason") = "InternalError";
  status.Ensure("message") = Cat("Internal error occurred: ", why);
  status.Ensure("code") = 500;
  return status;
}

absl::StatusOr<int> RunInRuntime(const Context& ctx, ContainerRuntime& runtime,
                                 const std::string& id, const ProcessRequest& request,
                                 ProcessStreams& streams) {
  if (!request.command.empty()) return runtime.Exec(ctx, id, request.command, streams);
  KEELSON_RETURN_IF_ERROR(runtime.Attach(ctx, id, streams));
  return 0;
}

}  // namespace

absl::StatusOr<ProcessRequest> ProcessRequest::Parse(const http::Target& target, bool attaches) {
  const auto has = [&target](std::string_view name) {
    const std::string* const value = target.Find(name);
    return value != nullptr && *value == "1";
  };
  const bool terminal = has("tty");
  ProcessRequest request{
      .opened = {has("input"), has("output"), has("error") && !terminal, terminal},
      .terminal = terminal};
  if (!request.opened.input && !request.opened.output && !request.opened.errors) {
    return BadRequestError("you must specify at least 1 of stdin, stdout, stderr");
  }
  if (attaches) return request;
  for (const auto& [name, value] : target.query) {
    if (name == "command") request.command.push_back(value);
  }
  if (request.command.empty()) return BadRequestError("you must specify a command");
  return request;
}

absl::Status ServeProcess(const Context& ctx, ContainerRuntime& runtime, const std::string& id,
                          const ProcessRequest& request, const StreamProtocol& protocol,
                          http::Duplex& caller) {
  const auto work = [&](const Context& connected, http::Multiplexer& lanes) {
    LaneStreams streams(request);
    KEELSON_RETURN_IF_ERROR(streams.Gather(connected.WithTimeout(kLaneOpening), lanes, protocol));
    const Context wanted = connected.WithStop(streams.outcome().reset());
    absl::StatusOr<int> exit =
        Guarded([&] { return RunInRuntime(wanted, runtime, id, request, streams); });
    if (ctx.done()) exit = absl::UnavailableError("the node's agent has stopped");
    const Value status = OutcomeStatus(exit, request.command.empty());
    const std::string report =
        protocol.version >= 4 ? ToJson(status) : status["message"].as_string();
    if (!report.empty()) streams.outcome().Queue(report);
    return absl::OkStatus();
  };
  return RunWithLanes(ctx, caller, protocol.framing, kProcessLanes, absl::ZeroDuration(), work);
}

}  // namespace keelson::node
