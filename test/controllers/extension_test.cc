// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <future>
#include <memory>
#include <string>

#include "controllers/world.h"
#include "keelson/controlplane/extensions.h"

namespace keelson::test {
namespace {

TEST_CASE("the controllers are an extension, which runs on the feed that it is given") {
  std::promise<std::shared_ptr<http::Transport>> connected;
  const auto transport = connected.get_future().share();
  std::atomic<int> runs = 0;
  const MetadataFeed counted = [&](const Context& ctx, MetadataObserver& observer) {
    ++runs;
    return InformerFeed(Client(transport.get()))(ctx, observer);
  };
  Cluster cluster({.server = {.extensions = {BuiltinControllers({.feed = counted})}}});
  connected.set_value(cluster.server().Connect());

  const std::string maps = "/api/v1/namespaces/default/configmaps";
  const auto changes = Ok(transport.get()->Send(TestContext(), {.target = maps + "?watch=1"}));
  cluster.Create(maps,
                 "metadata: {name: a, ownerReferences: [{apiVersion: v1, kind: Secret, name: "
                 "nobody, uid: nobody}]}");
  for (std::string events; events.find("DELETED") == std::string::npos;) {
    REQUIRE(Ok(changes->Read(TestContext(), events)));
  }
  CHECK(runs == 1);
}

TEST_CASE("a node agent with no node is refused") {
  CHECK(absl::IsInvalidArgument(
      CreateControlPlane({.server = {.extensions = {NodeAgent({})}}}).status()));
}

}  // namespace
}  // namespace keelson::test
