// SPDX-License-Identifier: Apache-2.0
//
// A node's own API, with a kubelet's paths and protocols. See docs/node-api.md.
#pragma once

#include <memory>
#include <string>

#include "keelson/client/client.h"
#include "keelson/http/message.h"
#include "keelson/node/runtime.h"

namespace keelson::node {

// Serves the logs, commands and ports of one node's pods. RunAgent makes one for each node that has
// NodeApiOptions, and a control plane for each of its own. It costs nothing until it is called.
//
// A caller is http::Request::caller, or else has a client certificate that the transport verified,
// or a token that passes a TokenReview. A SubjectAccessReview must then allow it the node's
// `proxy`.
//
// Thread-safe. An open stream has threads of its own.
class NodeApi final : public http::Handler {
 public:
  // `client` makes the reviews, and gets the pod for each request.
  NodeApi(Client client, std::string node_name, std::shared_ptr<ContainerRuntime> runtime);
  ~NodeApi() override;  // Stops.

  http::Response Handle(const Context& ctx, http::Request request) override;

  // Ends the open streams, and waits until none is in the runtime. Later ones get 503.
  void Stop();

 private:
  struct State;

  const std::unique_ptr<State> state_;
};

}  // namespace keelson::node
