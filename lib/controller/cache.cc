// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/cache.h"

#include "absl/container/flat_hash_map.h"
#include "base/simulated.h"
#include "base/strings.h"
#include "controller/cache_state.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace controller {

struct IndexState {
  void Set(const ObjectKey& key, const std::shared_ptr<const Object>& object,
           std::vector<std::string> values) {
    const std::lock_guard lock(mutex);
    if (const auto old = values_by_key.extract(key)) {
      for (const std::string& value : old.mapped()) objects.erase(std::pair(value, key));
    }
    for (const std::string& value : values) objects[std::pair(value, key)] = object;
    if (!values.empty()) values_by_key.emplace(key, std::move(values));
  }

  std::shared_ptr<const CacheState> cache;
  std::mutex mutex;
  absl::btree_map<std::pair<std::string, ObjectKey>, std::shared_ptr<const Object>> objects;
  absl::flat_hash_map<ObjectKey, std::vector<std::string>> values_by_key;
  // Last, so that it ends before what its handler uses.
  Subscription subscription;
};

}  // namespace controller
namespace {

absl::StatusOr<std::uint64_t> AwaitedVersion(std::string_view resource_version) {
  if (const auto version = controller::VersionNumber(resource_version)) return *version;
  return absl::InvalidArgumentError(
      Cat("cannot wait for resourceVersion ", Quote(resource_version), ": it is not a number"));
}

bool IsSimulatedRead() {
  return simulated_world != nullptr && !controller::CacheState::InHandler() &&
         simulated_world->BeforeCacheRead();
}

void TellOfList(const controller::CacheState& cache, const SharedList<Object>& objects) {
  simulated_world->ListedFromCache(cache.kind(), objects.size(), cache.version());
}

}  // namespace

Subscription& Subscription::operator=(Subscription&& other) noexcept {
  Subscription ending(std::move(other));
  cache_.swap(ending.cache_);
  subscriber_.swap(ending.subscriber_);
  return *this;
}

Subscription::~Subscription() {
  if (cache_ != nullptr) cache_->Unsubscribe(subscriber_);
}

absl::StatusOr<SharedList<Object>> ObjectIndex::Find(std::string_view value) const {
  const bool simulated = IsSimulatedRead();
  KEELSON_RETURN_IF_ERROR(state_->cache->CheckSynced());
  SharedList<Object> found;
  std::unique_lock lock(state_->mutex);
  for (auto at = state_->objects.lower_bound(std::pair(std::string(value), ObjectKey()));
       at != state_->objects.end() && at->first.first == value; ++at) {
    found.push_back(at->second);
  }
  lock.unlock();
  if (simulated) TellOfList(*state_->cache, found);
  return found;
}

absl::StatusOr<std::shared_ptr<const Object>> ObjectCache::Get(const ObjectKey& key) const {
  if (!IsSimulatedRead()) return state_->Get(key);
  absl::StatusOr<std::shared_ptr<const Object>> object = state_->Get(key);
  if (object.ok() || IsNotFound(object.status())) {
    const std::string version = object.ok() ? (*object)->metadata().resource_version() : "";
    simulated_world->GotFromCache({state_->kind(), key.namespace_, key.name, version});
  }
  return object;
}

absl::StatusOr<SharedList<Object>> ObjectCache::List(std::string_view namespace_name,
                                                     const LabelSelector& labels) const {
  const bool simulated = IsSimulatedRead();
  absl::StatusOr<SharedList<Object>> objects = state_->List(namespace_name, labels);
  if (simulated && objects.ok()) TellOfList(*state_, *objects);
  return objects;
}

absl::Status ObjectCache::CheckReadable(const ObjectKey& key) const {
  return state_->CheckReadable(key);
}

std::vector<UnreadableObject> ObjectCache::Unreadable() const { return state_->Unreadable(); }

std::size_t ObjectCache::size() const { return state_->size(); }

absl::Status ObjectCache::CheckSynced() const { return state_->CheckSynced(); }

absl::Status ObjectCache::WaitForSync(const Context& ctx) const {
  return state_->WaitFor(ctx, "", 0);
}

absl::Status ObjectCache::WaitFor(const Context& ctx, std::string_view resource_version) const {
  KEELSON_ASSIGN_OR_RETURN(const std::uint64_t version, AwaitedVersion(resource_version));
  return state_->WaitFor(ctx, "", version);
}

absl::Status ObjectCache::WaitFor(const Context& ctx, const ObjectMeta& written) const {
  KEELSON_ASSIGN_OR_RETURN(const std::uint64_t version, AwaitedVersion(written.resource_version()));
  return state_->WaitFor(ctx, written.namespace_(), version);
}

ObjectIndex ObjectCache::AddIndex(
    std::function<std::vector<std::string>(const Object&)> values) const {
  auto index = std::make_shared<controller::IndexState>();
  index->cache = state_;
  index->subscription = state_->Subscribe(
      [table = index.get(), values_of = std::move(values)](const CacheChange<Object>& change) {
        const ObjectKey key = KeyOf(change.object().metadata());
        try {
          table->Set(key, change.after,
                     change.after ? values_of(*change.after) : std::vector<std::string>());
        } catch (...) {
          table->Set(key, nullptr, {});  // Else an older state of the object would still be found.
          throw;
        }
      },
      controller::CacheState::Order::kFirst);
  return ObjectIndex(std::move(index));
}

Subscription ObjectCache::Subscribe(std::function<void(const CacheChange<Object>&)> handler) const {
  return state_->Subscribe(std::move(handler), controller::CacheState::Order::kLast);
}

}  // namespace keelson
