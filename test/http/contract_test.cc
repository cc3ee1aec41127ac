// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "http/sockets.h"
#include "http/transport_contract.h"
#include "support/check.h"

namespace keelson::test {
namespace {

ConnectToHandler ThroughListener(const http::ListenerOptions& options) {
  return [options](std::shared_ptr<http::Handler> handler) {
    struct Ends {
      http::Listener listener;
      std::shared_ptr<http::Transport> transport = TransportTo(listener);
    };
    const auto ends =
        std::make_shared<Ends>(Ends{Ok(http::Listener::Create(std::move(handler), options))});
    return std::shared_ptr<http::Transport>(ends, ends->transport.get());
  };
}

TEST_CASE("the in-process transport keeps the contract") {
  CheckTransportContract(http::MakeInProcessTransport);
}

TEST_CASE("the socket transport keeps the contract") {
  CheckTransportContract(ThroughListener({}));
}

TEST_CASE("the socket transport keeps the contract over TLS") {
  http::ListenerOptions options = TlsListenerOptions();
  options.http2 = false;
  CheckTransportContract(ThroughListener(options));
}

TEST_CASE("the socket transport keeps the contract over HTTP/2") {
  CheckTransportContract(ThroughListener(TlsListenerOptions()));
}

}  // namespace
}  // namespace keelson::test
