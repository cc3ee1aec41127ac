// SPDX-License-Identifier: Apache-2.0
#include "node/api/protocols.h"

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/thread.h"
#include "keelson/http/spdy.h"
#include "keelson/http/syntax.h"
#include "keelson/http/websocket.h"
#include "keelson/meta/errors.h"

namespace keelson::node {
namespace {

constexpr char kSpdyVersionHeader[] = "X-Stream-Protocol-Version";

struct KnownProtocol {
  StreamProtocol::Use use;
  std::string_view name;
  http::Framing framing;
  int version = 0;
};

// The best first. An empty name is for a WebSocket that offers none.
constexpr KnownProtocol kKnownProtocols[] = {
    {StreamProtocol::Use::kProcess, "v4.channel.k8s.io", http::Framing::kSpdyServer, 4},
    {StreamProtocol::Use::kProcess, "v3.channel.k8s.io", http::Framing::kSpdyServer, 3},
    {StreamProtocol::Use::kProcess, "v2.channel.k8s.io", http::Framing::kSpdyServer, 2},
    {StreamProtocol::Use::kProcess, "channel.k8s.io", http::Framing::kSpdyServer, 1},
    {StreamProtocol::Use::kProcess, "v5.channel.k8s.io", http::Framing::kChannels, 5},
    {StreamProtocol::Use::kProcess, "v4.channel.k8s.io", http::Framing::kChannels, 4},
    {StreamProtocol::Use::kProcess, "v4.base64.channel.k8s.io", http::Framing::kBase64Channels, 4},
    {StreamProtocol::Use::kProcess, "channel.k8s.io", http::Framing::kChannels, 1},
    {StreamProtocol::Use::kProcess, "base64.channel.k8s.io", http::Framing::kBase64Channels, 1},
    {StreamProtocol::Use::kProcess, "", http::Framing::kChannels, 1},
    {StreamProtocol::Use::kPorts, "portforward.k8s.io", http::Framing::kSpdyServer},
    {StreamProtocol::Use::kPorts, "SPDY/3.1+portforward.k8s.io", http::Framing::kSpdyInWebSocket},
    {StreamProtocol::Use::kPorts, "v4.channel.k8s.io", http::Framing::kChannels},
    {StreamProtocol::Use::kPorts, "v4.base64.channel.k8s.io", http::Framing::kBase64Channels},
    {StreamProtocol::Use::kPorts, "", http::Framing::kChannels}};

}  // namespace

absl::StatusOr<StreamProtocol> StreamProtocol::Choose(const http::Request& request, Use use) {
  const http::Headers& headers = request.headers;
  const bool spdy =
      http::AsksToUpgrade(request) && headers.HasToken("Upgrade", http::spdy::kUpgrade);
  if (!spdy && http::websocket::AcceptValue(request).empty()) {
    return BadRequestError(
        "unable to upgrade: the request asks for neither SPDY/3.1 nor WebSocket 13");
  }
  const char* const offer = spdy ? kSpdyVersionHeader : "Sec-WebSocket-Protocol";
  std::string accepted;
  for (const KnownProtocol& known : kKnownProtocols) {
    if (known.use != use || (known.framing == http::Framing::kSpdyServer) != spdy) continue;
    if (known.name.empty() ? headers.Get(offer).empty() : headers.HasToken(offer, known.name)) {
      return StreamProtocol{std::string(known.name), known.framing, known.version};
    }
    if (!known.name.empty()) Append(accepted, accepted.empty() ? "" : ", ", known.name);
  }
  return MakeError(Reason::kForbidden,
                   Cat("unable to upgrade: ", offer, " must have one of ", accepted));
}

http::Response StreamProtocol::Agree(const http::Request& request,
                                     std::unique_ptr<http::Tunnel> tunnel) const {
  if (framing != http::Framing::kSpdyServer) {
    return http::websocket::Accept(request, name, std::move(tunnel));
  }
  return {.status = 101,
          .headers = {{"Upgrade", std::string(http::spdy::kUpgrade)}, {kSpdyVersionHeader, name}},
          .stream = std::move(tunnel)};
}

absl::Status RunWithLanes(
    const Context& ctx, http::Duplex& caller, http::Framing framing, std::size_t channels,
    absl::Duration linger,
    const std::function<absl::Status(const Context&, http::Multiplexer&)>& work) {
  const auto lanes = http::Multiplexer::Create(caller, framing, channels);
  std::stop_source hung_up;
  // It outlasts `ctx`, so that the work can still say why it ends.
  const Thread reader([&](const Context& own) {
    Guarded([&] { return lanes->Run(own); }).IgnoreError();
    own.Sleep(linger).IgnoreError();
    hung_up.request_stop();
  });
  return work(ctx.WithStop(hung_up.get_token()), *lanes);
}

}  // namespace keelson::node
