// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/memory_resource.h"

#include "base/simulated.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/stores.h"
#include "keelson/storage/local_storage.h"
#include "server/declared.h"
#include "server/subresources.h"

namespace keelson {
namespace {

class ReadOnlyView final : public rest::Getter, public rest::Lister, public rest::Watcher {
 public:
  explicit ReadOnlyView(std::shared_ptr<Store> store) : store_(std::move(store)) {}

  const Kind& kind() const override { return store_->kind(); }
  absl::StatusOr<SharedObject> Get(const rest::Call& call,
                                   const rest::GetOptions& options) override {
    return store_->Get(call, options);
  }
  absl::StatusOr<rest::ListResult> List(const rest::Call& call,
                                        const rest::ListOptions& options) override {
    return store_->List(call, options);
  }
  absl::StatusOr<std::unique_ptr<rest::Watch>> OpenWatch(
      const rest::Call& call, const rest::WatchOptions& options) override {
    return store_->OpenWatch(call, options);
  }

 private:
  const std::shared_ptr<Store> store_;
};

// A version from an earlier run is then too old, and not mistaken for one of this run.
Revision FirstRevision() { return absl::ToUnixMicros(WallTime()); }

}  // namespace

struct internal::UntypedMemoryResource::State {
  static absl::StatusOr<std::shared_ptr<State>> Create(ResourceDefinition definition) {
    KEELSON_ASSIGN_OR_RETURN(const Scheme scheme, SchemeWith({}, {definition}));
    KEELSON_ASSIGN_OR_RETURN(
        Registry registry,
        Registry::Create({.storage = MakeLocalStorage({.contents = {.revision = FirstRevision()}}),
                          .scheme = scheme}));
    auto state = std::make_shared<State>(State{std::move(registry)});
    state->subresources = std::exchange(definition.subresources, {});
    definition.strategy.write.unconditional_update = true;
    definition.status.reset();
    KEELSON_ASSIGN_OR_RETURN(state->stored,
                             MakeStoredResource(state->registry, std::move(definition)));
    return state;
  }

  Registry registry;
  StoredResource stored;
  std::vector<SubresourceDefinition> subresources;
};

internal::UntypedMemoryResource::UntypedMemoryResource(ResourceDefinition definition)
    : state_(State::Create(std::move(definition))) {}

absl::Status internal::UntypedMemoryResource::Set(Object object) const {
  KEELSON_RETURN_IF_ERROR(state_.status());
  Store& store = *(*state_)->stored.store;
  ObjectMeta& metadata = *object.mutable_metadata();
  metadata.clear_resource_version();
  metadata.clear_uid();
  metadata.clear_finalizers();
  const rest::Call call = SystemCall({}, metadata.namespace_(), metadata.name());
  if (store.kind().keeps_json) {
    KEELSON_ASSIGN_OR_RETURN(object, FromValue(ToValue(object), store.kind()));
  }
  (*state_)->registry.options().scheme.Default(object);
  const auto replace = [&object](const Object* /*current*/) { return object; };
  return store.Update(call, replace, {.force_create = true}).status();
}

absl::Status internal::UntypedMemoryResource::Remove(const ObjectKey& key) const {
  KEELSON_RETURN_IF_ERROR(state_.status());
  const absl::Status removed =
      (*state_)->stored.store->Delete(SystemCall({}, key.namespace_, key.name), {}).status();
  return IsNotFound(removed) ? absl::OkStatus() : removed;
}

absl::Status internal::UntypedMemoryResource::operator()(Assembly& assembly) const {
  KEELSON_ASSIGN_OR_RETURN(const std::shared_ptr<State> state, state_);
  const Scheme& scheme = state->registry.options().scheme;
  std::vector<rest::Route> routes;
  for (rest::Route route : state->stored.routes) {
    if (!route.subresource.empty()) continue;
    // It shares in the state, since the registry's end would be that of the watches.
    route.service = std::make_shared<ReadOnlyView>(
        std::shared_ptr<Store>(state, dynamic_cast<Store*>(route.service.get())));
    route.scheme = scheme;
    routes.push_back(std::move(route));
  }
  const rest::Route own{.service = std::make_shared<ReadOnlyView>(state->stored.store)};
  KEELSON_RETURN_IF_ERROR(
      AddSubresourceRoutes(state->subresources, ParentServedBy({own}, scheme), routes));
  assembly.routes.insert(assembly.routes.end(), routes.begin(), routes.end());
  return absl::OkStatus();
}

}  // namespace keelson
