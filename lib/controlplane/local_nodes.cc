// SPDX-License-Identifier: Apache-2.0
#include "controlplane/local_nodes.h"

#include "absl/cleanup/cleanup.h"
#include "keelson/apiserver/auth.h"
#include "keelson/node/api.h"

namespace keelson::controlplane {
namespace {

// Names the server as the caller, as its client certificate does to a node elsewhere.
struct LocalNodeApi final : http::Handler {
  LocalNodeApi(const Client& client, const node::NodeOptions& node)
      : api(client, node.name, node.runtime) {}

  http::Response Handle(const Context& ctx, http::Request request) override {
    request.caller = std::make_shared<const User>(
        User{.name = "kube-apiserver-kubelet-client",
             .groups = {std::string(kMastersGroup), std::string(kAuthenticatedGroup)}});
    return api.Handle(ctx, std::move(request));
  }

  node::NodeApi api;
};

}  // namespace

absl::Status RunLocalAgent(const Context& ctx, const Client& client,
                           const node::AgentOptions& options, rest::LocalBackends& local_nodes) {
  std::vector<std::shared_ptr<LocalNodeApi>> apis;
  const absl::Cleanup withdraw = [&] {
    for (std::size_t i = 0; i < apis.size(); ++i) {
      local_nodes.Set(options.nodes[i].name, nullptr);
      apis[i]->api.Stop();
    }
  };
  for (const node::NodeOptions& node : options.nodes) {
    local_nodes.Set(node.name, apis.emplace_back(std::make_shared<LocalNodeApi>(client, node)));
  }
  return node::RunAgent(ctx, client, options);
}

}  // namespace keelson::controlplane
