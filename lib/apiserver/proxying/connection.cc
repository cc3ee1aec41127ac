// SPDX-License-Identifier: Apache-2.0
#include "apiserver/proxying/connection.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "apiserver/access/identity.h"
#include "apiserver/admission/phases.h"
#include "apiserver/proxying/forwarder.h"
#include "base/strings.h"
#include "base/wakeup.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"
#include "keelson/http/websocket.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"

namespace keelson::apiserver {
namespace {

constexpr std::size_t kMaxRefusalBytes = 16 << 10;
constexpr char kBinaryTextProtocol[] = "binary.k8s.io";

absl::StatusOr<Value> ReadPortList(const Query& query, std::string_view name) {
  Value ports;
  for (const std::string_view list : query.All(name)) {
    for (const absl::string_view text : absl::StrSplit(ToAbsl(list), ',')) {
      std::uint32_t port = 0;
      if (!absl::SimpleAtoi(text, &port) || port > UINT16_MAX) {
        return BadRequestError(Cat(name, " must be port numbers, not ", Quote(ToStd(text))));
      }
      ports.mutable_array().emplace_back(port);
    }
  }
  return ports;
}

// Null if it says nothing.
absl::StatusOr<Value> ReadConnectParameter(const Query& query,
                                           const rest::ConnectParameter& parameter) {
  using enum rest::ConnectParameter::Type;
  const auto& [name, type] = parameter;
  if (type == kPorts) return ReadPortList(query, name);
  Value value;
  if (type == kInteger) {
    KEELSON_ASSIGN_OR_RETURN(const std::optional<std::int64_t> number, query.Integer(name));
    if (number) value = *number;
  } else if (type == kFlag) {
    if (query.Flag(name).value_or(false)) value = true;
  } else if (type == kTexts) {
    for (const std::string_view text : query.All(name)) value.mutable_array().emplace_back(text);
  } else if (const std::string_view text = query.Text(name); !text.empty()) {
    if (type == kTime) KEELSON_RETURN_IF_ERROR(ParseRfc3339(text).status());
    value = text;
  }
  return value;
}

absl::StatusOr<Value> ReadConnectOptions(const Exchange& exchange) {
  Value options = Value::Map();
  for (const rest::ConnectParameter& parameter : exchange.endpoint->connector->parameters()) {
    KEELSON_ASSIGN_OR_RETURN(Value value, ReadConnectParameter(exchange.info.query, parameter));
    if (value.is_null() && parameter.type != rest::ConnectParameter::Type::kTexts) continue;
    options.Ensure(parameter.name) = std::move(value);
  }
  return options;
}

// Of the caller's headers, only those of the handshake go on.
http::Request HandshakeWith(const rest::Destination& destination, http::Request& request) {
  const http::Headers offered = BackendRequest({}, request).headers;
  http::Request handshake{.method = request.method, .target = destination.target};
  for (const char* name : {"Connection", "Upgrade", "Sec-WebSocket-Key", "Sec-WebSocket-Version",
                           "Sec-WebSocket-Protocol", "X-Stream-Protocol-Version"}) {
    for (const std::string_view value : offered.GetAll(name)) handshake.headers.Add(name, value);
  }
  return handshake;
}

// As much of it as comes in time.
std::string RefusalText(const Context& ctx, http::Response& response) {
  std::string& text = response.body;
  if (response.stream != nullptr) {
    const auto woken = std::make_shared<Wakeup>();
    response.stream->Start([woken] { woken->Notify(); });
    for (bool more = true; more && text.size() < kMaxRefusalBytes;) {
      const http::Stream::Next::Step step = response.stream->Read(ctx, text).step;
      more = step == http::Stream::Next::kWait ? woken->Wait(ctx, *SystemClock())
                                               : step == http::Stream::Next::kMore;
    }
  }
  return Abbreviate(ToStd(absl::StripAsciiWhitespace(text)), kMaxRefusalBytes);
}

absl::Status BackendRefusal(const Context& ctx, const rest::Destination& destination,
                            http::Response& response) {
  const int code = response.status;
  if (code < 400) {
    return InternalError(Cat(destination.description, " answered ", code,
                             code >= 300 ? ", and a redirect is not followed" : ", unexpectedly"));
  }
  const std::string text = RefusalText(ctx, response);
  switch (code) {
    case 400:
      return BadRequestError(text);
    case 401:
      return MakeError(
          Reason::kUnauthorized,
          Cat(destination.description, " does not know this server's client certificate: ", text));
    case 403:
      return MakeError(Reason::kForbidden, Cat(destination.description, " refused: ", text));
    case 404:
      return MakeError(Reason::kNotFound, text);
    case 429:
      return TooManyRequestsError(text, 1);
    case 503:
      return MakeError(Reason::kServiceUnavailable, text);
    default:
      return InternalError(text);
  }
}

// Text is also to be had as the messages of a WebSocket.
absl::StatusOr<http::Response> TextReplyTo(const http::Request& request) {
  http::Response reply{
      .headers = {{"Content-Type", "text/plain"}, {"X-Content-Type-Options", "nosniff"}}};
  if (http::websocket::AcceptValue(request).empty()) return reply;
  reply.websocket = {.binary = true};
  if (request.headers.HasToken("Sec-WebSocket-Protocol", kBinaryTextProtocol)) {
    reply.headers.Add("Sec-WebSocket-Protocol", kBinaryTextProtocol);
  } else if (request.headers.Has("Sec-WebSocket-Protocol")) {
    return BadRequestError(
        Cat("the WebSocket protocol must be ", kBinaryTextProtocol, ", or none"));
  }
  return reply;
}

absl::StatusOr<http::Response> RelayText(const Exchange& exchange,
                                         const rest::Destination& destination) {
  const Context& ctx = exchange.call.ctx;
  KEELSON_ASSIGN_OR_RETURN(http::Response reply, TextReplyTo(exchange.request));
  KEELSON_ASSIGN_OR_RETURN(http::Response answer,
                           exchange.endpoint->forwarder->Send(ctx, destination.location,
                                                              {.target = destination.target}));
  if (answer.status != 200) return BackendRefusal(ctx, destination, answer);
  reply.body = std::move(answer.body);
  reply.stream = std::move(answer.stream);
  return reply;
}

absl::StatusOr<http::Response> RelayUpgrade(const Exchange& exchange,
                                            const rest::Destination& destination) {
  if (!http::AsksToUpgrade(exchange.request)) return BadRequestError("Upgrade request required");
  const Context& ctx = exchange.call.ctx;
  KEELSON_ASSIGN_OR_RETURN(
      http::Response answer,
      exchange.endpoint->forwarder->Send(ctx, destination.location,
                                         HandshakeWith(destination, exchange.request)));
  if (answer.status != 101) return BackendRefusal(ctx, destination, answer);
  return answer;
}

}  // namespace

absl::StatusOr<http::Response> ServeConnection(Exchange& exchange) {
  const Endpoint& endpoint = *exchange.endpoint;
  if (endpoint.connector->needs_create() && exchange.info.verb != Verb::kCreate) {
    KEELSON_RETURN_IF_ERROR(AuthorizeCreation(exchange));
  }
  if (const std::string_view protocol = endpoint.connector->protocol();
      !protocol.empty() && !(http::AsksToUpgrade(exchange.request) &&
                             exchange.request.headers.HasToken("Upgrade", protocol))) {
    return BadRequestError(Cat("Upgrade request required, to ", protocol, " and over HTTP/1.1"));
  }
  KEELSON_ASSIGN_OR_RETURN(Value options, ReadConnectOptions(exchange));
  if (endpoint.upgrades()) KEELSON_RETURN_IF_ERROR(AdmitConnection(exchange, options));
  KEELSON_ASSIGN_OR_RETURN(const std::optional<rest::Destination> destination,
                           endpoint.connector->Connect(exchange.call, options));
  if (!destination) return http::Response{.status = 204};
  return endpoint.upgrades() ? RelayUpgrade(exchange, *destination)
                             : RelayText(exchange, *destination);
}

}  // namespace keelson::apiserver
