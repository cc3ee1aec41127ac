// SPDX-License-Identifier: Apache-2.0
#include "http/client/client_connection.h"

#include <poll.h>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

constexpr int kMaxInterimResponses = 8;

}  // namespace

absl::Status ClientConnection::StartTls(const Context& ctx, const TlsContext& tls,
                                        Protocols protocols) {
  if (!in_.empty()) return absl::UnavailableError("data came before the TLS handshake");
  KEELSON_RETURN_IF_ERROR(channel_.StartTls(tls, protocols));
  while (true) {
    const Channel::Result result = channel_.Handshake();
    if (result == Channel::kClosed || result == Channel::kFailed) return channel_.error();
    if (channel_.Flush() == Channel::kFailed) return channel_.error();
    if (result == Channel::kDone) return absl::OkStatus();
    KEELSON_RETURN_IF_ERROR(
        AwaitDescriptor(ctx, channel_.socket(), channel_.has_output() ? POLLIN | POLLOUT : POLLIN));
    KEELSON_RETURN_IF_ERROR(ctx.status());
  }
}

absl::StatusOr<MessageHead> ClientConnection::Exchange(const Context& ctx, std::string_view head,
                                                       std::string_view body, bool bodiless,
                                                       std::string& start) {
  const std::uint64_t sent_before = channel_.bytes_sent();
  Append(channel_.output(), head, body);
  parser_ = MessageParser::ForResponse(max_head_bytes_, bodiless);
  interim_responses_ = 0;
  absl::Status status = SendAndReadHead(ctx, bodiless, start);
  if (status.ok()) return std::move(parser_->head());
  // In TLS 1.3 a server's refusal of the client's certificate comes in place of its first answer.
  const bool refused = absl::IsFailedPrecondition(status) && !ever_answered_;
  if (refused || absl::IsCancelled(status) || absl::IsDeadlineExceeded(status) ||
      absl::IsResourceExhausted(status)) {
    return status;
  }
  return channel_.bytes_sent() == sent_before ? absl::UnavailableError(status.message())
                                              : absl::UnknownError(status.message());
}

// Reads while it writes, since a server may answer, or even close, before it has the whole body.
absl::Status ClientConnection::SendAndReadHead(const Context& ctx, bool bodiless,
                                               std::string& start) {
  Channel::Result sending = Channel::kBlocked;
  while (!parser_->head().complete) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (sending == Channel::kBlocked) sending = channel_.Flush();
    const Channel::Result result = channel_.Read(in_);
    if (result == Channel::kDone) {
      ever_answered_ = true;
      KEELSON_RETURN_IF_ERROR(ParseHead(bodiless, start));
    } else if (result != Channel::kBlocked || sending == Channel::kFailed) {
      return channel_.error();
    } else {
      KEELSON_RETURN_IF_ERROR(AwaitDescriptor(
          ctx, channel_.socket(), sending == Channel::kBlocked ? POLLIN | POLLOUT : POLLIN));
    }
  }
  return absl::OkStatus();
}

absl::Status ClientConnection::ParseHead(bool bodiless, std::string& start) {
  while (true) {
    KEELSON_RETURN_IF_ERROR(parser_->Parse(in_, start));
    const MessageHead& head = parser_->head();
    if (!head.complete || head.status >= 200 || head.status == 101) return absl::OkStatus();
    if (++interim_responses_ > kMaxInterimResponses) {
      return absl::ResourceExhaustedError(
          Cat("there are over ", kMaxInterimResponses, " interim responses"));
    }
    parser_ = MessageParser::ForResponse(max_head_bytes_, bodiless);
  }
}

absl::Status ClientConnection::ReadBody(const Context& ctx, std::string& out) {
  const std::size_t size_before = out.size();
  while (out.size() == size_before && !response_done()) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    KEELSON_ASSIGN_OR_RETURN(const bool came, PollBody(out));
    if (!came) KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, channel_.socket(), POLLIN));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> ClientConnection::PollBody(std::string& out) {
  const Channel::Result result = channel_.Read(in_);
  if (result == Channel::kBlocked) return false;
  ended_at_close_ = result == Channel::kClosed && parser_->ends_at_close();
  if (ended_at_close_) return true;
  const absl::Status status =
      result == Channel::kDone ? parser_->Parse(in_, out) : channel_.error();
  if (status.ok()) return true;
  return absl::UnavailableError(Cat("the response was cut short: ", status.message()));
}

bool ClientConnection::reusable() const {
  const MessageHead& head = parser_->head();
  return parser_->done() && head.keep_alive && head.status != 101 && in_.empty() &&
         !channel_.has_output();
}

bool ClientConnection::IsStale() { return channel_.Read(in_) != Channel::kBlocked; }

void ClientConnection::Shrink() {
  channel_.Shrink();
  if (in_.empty()) Release(in_);
}

std::string RequestHead(const Request& request, std::string_view prefix, std::string_view host) {
  std::string head = Cat(request.method, " ", prefix, request.target, " HTTP/1.1\r\n");
  if (!request.headers.Has("Host")) Append(head, "Host: ", host, "\r\n");
  for (const auto& [name, value] : request.headers) {
    if (!IsFramingHeader(name)) Append(head, name, ": ", value, "\r\n");
  }
  if (!request.body.empty() || (request.method != "GET" && request.method != "HEAD")) {
    Append(head, "Content-Length: ", request.body.size(), "\r\n");
  }
  head += "\r\n";
  return head;
}

}  // namespace keelson::http
