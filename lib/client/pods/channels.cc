// SPDX-License-Identifier: Apache-2.0
#include "client/pods/channels.h"

#include <algorithm>

#include "base/strings.h"
#include "client/bodies.h"
#include "keelson/base/status_macros.h"

namespace keelson::client_internal {
namespace {

// Kubernetes sends at most 32 KiB at a time.
constexpr std::size_t kMaxChannelMessageBytes = 16 << 20;
constexpr std::size_t kChannelBytesSentAtOnce = 32 << 10;
constexpr std::size_t kMaxReportBytes = 1 << 20;

}  // namespace

RequestBuilder PodRequest(const Client& client, const ObjectKey& pod,
                          std::string_view subresource) {
  RequestBuilder request(client, "GET");
  request.Namespace(pod.namespace_).Resource("pods").Name(pod.name).SubResource(subresource);
  request.Header("Accept", "application/json, */*");
  return request;
}

absl::StatusOr<Channels> Channels::Open(const Context& ctx, const Client& client,
                                        RequestBuilder request, std::string_view protocols) {
  const http::Headers offer = http::WebSocketClient::Offer(protocols);
  for (const auto& [name, value] : offer) request.Header(name, value);
  KEELSON_ASSIGN_OR_RETURN(const std::unique_ptr<http::Reply> reply, request.Open(ctx));
  const std::size_t limit = std::min(client.options().max_response_bytes, kMaxChannelMessageBytes);
  KEELSON_ASSIGN_OR_RETURN(auto socket, http::WebSocketClient::Open(offer, *reply, limit));
  return Channels(std::move(socket));
}

absl::StatusOr<std::optional<Channels::Message>> Channels::Receive(const Context& ctx) {
  while (true) {
    absl::StatusOr<std::optional<std::string>> received = socket_->Receive(ctx);
    if (absl::IsResourceExhausted(received.status())) return UnreadableReply(received.status());
    KEELSON_ASSIGN_OR_RETURN(std::optional<std::string> bytes, std::move(received));
    if (!bytes) return std::nullopt;
    // A server greets with a message that has a channel and nothing else.
    if (bytes->size() <= 1) continue;
    const int channel = static_cast<unsigned char>(bytes->front());
    return Message{channel, std::move(bytes->erase(0, 1))};
  }
}

absl::Status Channels::Send(const Context& ctx, int channel, std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += kChannelBytesSentAtOnce) {
    std::string message(1, static_cast<char>(channel));
    message += bytes.substr(at, kChannelBytesSentAtOnce);
    KEELSON_RETURN_IF_ERROR(socket_->Send(ctx, message));
  }
  return absl::OkStatus();
}

absl::Status AppendReport(std::string& report, std::string_view bytes) {
  if (report.size() + bytes.size() > kMaxReportBytes) {
    return OversizedReply(Cat("its error channel has over ", kMaxReportBytes, " bytes"));
  }
  report += bytes;
  return absl::OkStatus();
}

absl::Status UnknownChannelError(int channel) {
  return absl::InternalError(
      Cat("the server wrote to channel ", channel, ", which is not for it to write to"));
}

}  // namespace keelson::client_internal
