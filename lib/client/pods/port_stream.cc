// SPDX-License-Identifier: Apache-2.0
//
// kubectl tunnels SPDY through its WebSocket. Nodes also take this plainer form, which the API
// server passes on as it is: one TCP connection for each WebSocket, with a channel for its data and
// one for errors, each of which starts with the port's number.
#include <utility>

#include "base/strings.h"
#include "client/pods/channels.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/remote_pod.h"

namespace keelson {
namespace {

enum PortChannel : std::uint8_t { kPortData = 0, kPortErrors = 1 };

}  // namespace

struct PortStream::State {
  // Deals with one message, and appends its data to `out`. False at the end.
  absl::StatusOr<bool> Step(const Context& ctx, std::string& out) {
    auto received = channels.Receive(ctx);
    if (client_internal::IsInterruption(received.status())) return received.status();
    if (!received.ok() || !received->has_value()) {
      KEELSON_RETURN_IF_ERROR(report.empty() ? received.status() : Reported());
      if (!greeted[kPortData]) return absl::UnavailableError("the node never opened the port");
      return false;
    }
    const auto& [channel, whole] = **received;
    if (channel > kPortErrors) return client_internal::UnknownChannelError(channel);
    std::string_view bytes = whole;
    if (!std::exchange(greeted[channel], true)) KEELSON_RETURN_IF_ERROR(TakeGreeting(bytes));
    if (channel == kPortData) {
      out += bytes;
    } else {
      KEELSON_RETURN_IF_ERROR(client_internal::AppendReport(report, bytes));
    }
    return true;
  }

  absl::Status TakeGreeting(std::string_view& bytes) const {
    const std::string little_endian = {static_cast<char>(port), static_cast<char>(port >> 8)};
    if (!bytes.starts_with(little_endian)) {
      return absl::InternalError(Cat("the server's stream does not start with the port ", port));
    }
    bytes.remove_prefix(little_endian.size());
    return absl::OkStatus();
  }

  absl::Status Reported() const {
    return absl::UnavailableError(
        Cat("the node cannot forward port ", port, ": ", Quote(Abbreviate(report))));
  }

  client_internal::Channels channels;
  std::uint16_t port;

  // The reader's.
  bool greeted[2] = {};
  std::string report;
  absl::Status failure;
};

PortStream::PortStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
PortStream::PortStream(PortStream&& other) noexcept = default;
PortStream& PortStream::operator=(PortStream&& other) noexcept = default;
PortStream::~PortStream() = default;

absl::StatusOr<bool> PortStream::Read(const Context& ctx, std::string& out) {
  KEELSON_RETURN_IF_ERROR(state_->failure);
  for (const std::size_t size_before = out.size(); out.size() == size_before;) {
    absl::StatusOr<bool> more = state_->Step(ctx, out);
    if (!client_internal::IsInterruption(more.status())) state_->failure = more.status();
    if (!more.value_or(false)) return more;
  }
  return true;
}

absl::Status PortStream::Write(const Context& ctx, std::string_view bytes) {
  return state_->channels.Send(ctx, kPortData, bytes);
}

absl::StatusOr<PortStream> RemotePod::ConnectToPort(const Context& ctx, std::uint16_t port) const {
  if (port == 0) return absl::InvalidArgumentError("a pod has no port 0");
  RequestBuilder request = client_internal::PodRequest(client_, pod_, "portforward");
  request.Param("ports", Cat(port));
  KEELSON_ASSIGN_OR_RETURN(auto channels,
                           client_internal::Channels::Open(ctx, client_, std::move(request),
                                                           client_internal::kChannelsV4));
  return PortStream(std::make_unique<PortStream::State>(
      PortStream::State{.channels = std::move(channels), .port = port}));
}

}  // namespace keelson
