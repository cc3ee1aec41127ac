// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "keelson/client/api.h"
#include "keelson/controller/crd.h"
#include "keelson/controllers/builtin.h"
#include "keelson/runtime/encoding.h"
#include "support/cluster.h"

namespace keelson::test {

enum class Feed { kStorage, kInformers, kNone };

// A control plane whose built-in controllers run inside it, or outside as on a real cluster.
class World : public Cluster {
 public:
  explicit World(Feed feed, std::shared_ptr<Storage> storage = nullptr)
      : Cluster({.server = {.storage = std::move(storage)}, .controllers = feed == Feed::kStorage}),
        client_(server().Connect()) {
    if (feed == Feed::kInformers) StartOutside();
  }

  void StartOutside() { StartOutside(client_); }
  void StartOutside(const Client& client) {
    outside_ = std::jthread([client](const std::stop_token& stop) {
      RunBuiltinControllers(Context(stop), client).IgnoreError();
    });
  }

  // Blocks until `holds` is true of the object, which is null while there is none.
  Value Await(const std::string& collection, const std::string& name,
              const std::function<bool(const Value&)>& holds) {
    const Context ctx = TestContext();
    const std::string path = collection + "/" + name;
    const auto changes =
        Ok(server().Connect()->Send(ctx, {.method = "GET", .target = collection + "?watch=1"}));
    while (true) {
      const Answer now = Get(path);
      Value object = now.code == 200 ? now.body : Value();
      if (holds(object)) return object;
      INFO(path << " is " << object);
      std::string events;
      REQUIRE(Ok(changes->Read(ctx, events)));
    }
  }
  void AwaitGone(const std::string& collection, const std::string& name) {
    Await(collection, name, [](const Value& object) { return object.is_null(); });
  }

  // Of the kind Thing in example.com/v1.
  void InstallThings() const {
    const Value manifest = Yaml(R"(
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: things.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Thing, plural: things}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
    )");
    const Kind kind{.gvk = {"apiextensions.k8s.io", "v1", "CustomResourceDefinition"}};
    REQUIRE_OK(
        InstallCrd(TestContext(), client_, Ok(FromValue(manifest, kind)).As<Unstructured>()));
  }

 private:
  Client client_;
  std::jthread outside_;
};

}  // namespace keelson::test
