// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/client.h"

#include <utility>

#include "client/client_state.h"

namespace keelson {

Client::State::State(std::shared_ptr<Server> common, ClientOptions chosen)
    : server(std::move(common)), options(std::move(chosen)) {
  if (options.clock == nullptr) options.clock = SystemClock();
  if (options.metrics == nullptr) options.metrics = std::make_shared<MetricRegistry>();
  metrics = std::make_shared<client_internal::RequestMetrics>(
      options.metrics, server->transport == nullptr ? "" : server->transport->host());
}

Client::Client(std::shared_ptr<http::Transport> transport, ClientOptions options) {
  auto server = std::make_shared<State::Server>();
  server->transport = std::move(transport);
  state_ = std::make_shared<State>(std::move(server), std::move(options));
}

Client Client::WithOptions(ClientOptions options) const {
  if (options.metrics == nullptr) options.metrics = state_->options.metrics;
  Client other = *this;
  other.state_ = std::make_shared<State>(state_->server, std::move(options));
  // Then a series outlives a client that was made for one call.
  if (other.options().metrics == state_->options.metrics) other.state_->metrics = state_->metrics;
  return other;
}

const ClientOptions& Client::options() const { return state_->options; }

}  // namespace keelson
