// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/client.h"

#include <utility>

#include "client/client_state.h"

namespace keelson {

Client::Client(std::shared_ptr<http::Transport> transport, ClientOptions options)
    : state_(std::make_shared<State>()) {
  state_->transport = std::move(transport);
  state_->options = std::move(options);
  if (state_->options.clock == nullptr) state_->options.clock = SystemClock();
}

const ClientOptions& Client::options() const { return state_->options; }

}  // namespace keelson
