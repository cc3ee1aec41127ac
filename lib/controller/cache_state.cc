// SPDX-License-Identifier: Apache-2.0
#include "controller/cache_state.h"

#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::controller {
namespace {

thread_local int handlers_entered = 0;

}  // namespace

bool CacheState::InHandler() { return handlers_entered > 0; }

std::uint64_t CacheState::version() const {
  const std::lock_guard lock(mutex_);
  return progress_.version();
}

absl::StatusOr<std::shared_ptr<const Object>> CacheState::Get(const ObjectKey& key) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second.object;
  if (const auto found = unreadable_.find(key); found != unreadable_.end()) {
    return found->second.object.error;
  }
  if (key.namespace_.empty() && progress_.confined()) return progress_.NotWatched("");
  KEELSON_RETURN_IF_ERROR(progress_.CheckSynced(key.namespace_));
  return NotFoundError(resource_, key.name);
}

absl::StatusOr<SharedList<Object>> CacheState::List(std::string_view namespace_name,
                                                    const LabelSelector& labels) const {
  const std::lock_guard lock(mutex_);
  KEELSON_RETURN_IF_ERROR(progress_.CheckSynced(namespace_name));
  SharedList<Object> objects;
  const ObjectKey first{std::string(namespace_name), ""};
  for (auto at = entries_.lower_bound(first); at != entries_.end(); ++at) {
    if (!namespace_name.empty() && at->first.namespace_ != namespace_name) break;
    const auto& object = at->second.object;
    if (labels.empty() || labels.Matches(object->metadata().labels())) objects.push_back(object);
  }
  return objects;
}

absl::Status CacheState::CheckReadable(const ObjectKey& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = unreadable_.find(key);
  return found == unreadable_.end() ? absl::OkStatus() : found->second.object.error;
}

std::vector<UnreadableObject> CacheState::Unreadable() const {
  const std::lock_guard lock(mutex_);
  std::vector<UnreadableObject> objects;
  objects.reserve(unreadable_.size());
  for (const auto& [key, entry] : unreadable_) objects.push_back(entry.object);
  return objects;
}

std::size_t CacheState::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

std::int64_t CacheState::size(std::size_t part) const {
  const std::lock_guard lock(mutex_);
  return tallies_[part].objects;
}

absl::Status CacheState::CheckSynced() const {
  const std::lock_guard lock(mutex_);
  return progress_.CheckSynced("");
}

absl::Status CacheState::WaitFor(const Context& ctx, std::string_view namespace_name,
                                 std::uint64_t version) const {
  std::unique_lock lock(mutex_);
  if (!progress_.Watches(namespace_name)) return progress_.NotWatched(namespace_name);
  const auto reached = [&] { return progress_.HasReached(namespace_name, version); };
  const absl::Status waited = ctx.Wait(lock, progressed_, [&] { return reached() || closed_; });
  if (reached()) return absl::OkStatus();
  if (closed_) {
    return progress_.Explain(absl::StatusCode::kFailedPrecondition, "has stopped", namespace_name);
  }
  return progress_.Explain(waited.code(), Cat("has not caught up, and ", waited.message()),
                           namespace_name);
}

Subscription CacheState::Subscribe(ChangeHandler handler, Order order) {
  Subscription subscription;
  subscription.cache_ = shared_from_this();
  subscription.subscriber_ = std::make_shared<Subscriber>();
  subscription.subscriber_->handler = std::make_shared<const ChangeHandler>(std::move(handler));

  std::unique_lock lock(mutex_);
  subscribers_.insert(order == Order::kFirst ? subscribers_.begin() : subscribers_.end(),
                      subscription.subscriber_);
  std::vector<CacheChange<Object>> present;
  present.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) present.push_back({nullptr, entry.object});
  Deliver(lock, *subscription.subscriber_, present);
  return subscription;
}

void CacheState::Unsubscribe(const std::shared_ptr<Subscriber>& subscriber) {
  std::shared_ptr<const ChangeHandler> handler;  // Destroyed after the lock is released.
  std::unique_lock lock(mutex_);
  std::erase(subscribers_, subscriber);
  handler.swap(subscriber->handler);
  if (subscriber->caller != std::this_thread::get_id()) AwaitTurn(lock, *subscriber);
}

bool CacheState::Open() {
  const std::lock_guard lock(mutex_);
  return !std::exchange(opened_, true);
}

void CacheState::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  progressed_.notify_all();
}

void CacheState::SetError(std::size_t part, absl::Status error) {
  const std::lock_guard lock(mutex_);
  progress_.SetError(part, std::move(error));
}

void CacheState::Put(std::size_t part, std::shared_ptr<const Object> object) {
  const ObjectMeta& metadata = object->metadata();
  std::unique_lock lock = LockForChange();
  if (!unreadable_.empty()) unreadable_.erase(KeyOf(metadata));
  Entry& entry = entries_[KeyOf(metadata)];
  entry.list = tallies_[part].lists;
  const bool replaced = entry.object != nullptr && entry.object->metadata().uid() != metadata.uid();
  if (entry.object == nullptr) {
    ++tallies_[part].objects;
  } else {
    const std::string& held = entry.object->metadata().resource_version();
    if (!replaced && held == metadata.resource_version()) return;
    progress_.Release(held);
  }
  progress_.Hold(part, metadata.resource_version());
  std::shared_ptr<const Object> before = std::exchange(entry.object, object);
  if (replaced) {
    const CacheChange<Object> changes[] = {{std::move(before), nullptr},
                                           {nullptr, std::move(object)}};
    Publish(lock, changes);
  } else {
    const CacheChange<Object> change{std::move(before), std::move(object)};
    Publish(lock, {&change, 1});
  }
}

void CacheState::Remove(std::size_t part, std::shared_ptr<const Object> last) {
  std::unique_lock lock = LockForChange();
  const ObjectKey key = KeyOf(last->metadata());
  progress_.Hold(part, last->metadata().resource_version());
  progress_.Release(last->metadata().resource_version());
  unreadable_.erase(key);
  if (Extract(part, key) == nullptr) return;
  const CacheChange<Object> change{std::move(last), nullptr};
  Publish(lock, {&change, 1});
}

bool CacheState::Note(std::size_t part, const UnreadableObject& object) {
  std::unique_lock lock = LockForChange();
  progress_.Hold(part, object.resource_version);
  progress_.Release(object.resource_version);
  const auto known = unreadable_.find(object.key);
  const bool news = known == unreadable_.end() ||
                    known->second.object.resource_version != object.resource_version;
  if (object.deleted) {
    unreadable_.erase(object.key);
  } else {
    unreadable_[object.key] = {object, tallies_[part].lists};
  }
  const auto readable = entries_.find(object.key);
  if (readable == entries_.end()) return news;
  readable->second.list = tallies_[part].lists;
  if (object.deleted || readable->second.object->metadata().uid() != object.uid) {
    const CacheChange<Object> change{Extract(part, object.key), nullptr};
    Publish(lock, {&change, 1});
  }
  return news;
}

void CacheState::BeginList(std::size_t part) {
  const std::lock_guard lock(mutex_);
  ++tallies_[part].lists;
}

void CacheState::EndList(std::size_t part) {
  SharedList<Object> vanished;
  {
    const std::lock_guard lock(mutex_);
    const std::uint64_t list = tallies_[part].lists;
    const bool alone = progress_.parts() == 1;
    const ObjectKey first{alone ? "" : progress_.namespace_of(part), ""};
    const auto ours = [&](const ObjectKey& key) {
      return alone || key.namespace_ == first.namespace_;
    };
    absl::erase_if(unreadable_, [&](const auto& entry) {
      return ours(entry.first) && entry.second.list != list;
    });
    for (auto at = entries_.lower_bound(first); at != entries_.end() && ours(at->first); ++at) {
      if (at->second.list != list) vanished.push_back(at->second.object);
    }
  }
  for (auto& object : vanished) Remove(part, std::move(object));
}

void CacheState::Reach(std::size_t part, std::string_view resource_version) {
  const std::lock_guard lock(mutex_);
  progress_.Reach(part, resource_version);
  progressed_.notify_all();
}

std::unique_lock<std::mutex> CacheState::LockForChange() {
  std::unique_lock lock(mutex_);
  if (publishing_) Context().Wait(lock, published_, [this] { return !publishing_; }).IgnoreError();
  return lock;
}

void CacheState::AwaitTurn(std::unique_lock<std::mutex>& lock, const Subscriber& subscriber) {
  const auto is_free = [&] { return subscriber.caller == std::thread::id(); };
  if (!is_free()) Context().Wait(lock, turn_ended_, is_free).IgnoreError();
}

std::shared_ptr<const Object> CacheState::Extract(std::size_t part, const ObjectKey& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  std::shared_ptr<const Object> object = std::move(found->second.object);
  entries_.erase(found);
  --tallies_[part].objects;
  progress_.Release(object->metadata().resource_version());
  return object;
}

void CacheState::Publish(std::unique_lock<std::mutex>& lock,
                         std::span<const CacheChange<Object>> changes) {
  // Whoever subscribes from here on finds these changes in the store instead.
  const Subscribers present = subscribers_;
  publishing_ = true;
  for (const auto& subscriber : present) Deliver(lock, *subscriber, changes);
  publishing_ = false;
  published_.notify_all();
}

void CacheState::Deliver(std::unique_lock<std::mutex>& lock, Subscriber& subscriber,
                         std::span<const CacheChange<Object>> changes) {
  AwaitTurn(lock, subscriber);
  subscriber.caller = std::this_thread::get_id();
  ++handlers_entered;
  for (const CacheChange<Object>& change : changes) {
    std::shared_ptr<const ChangeHandler> handler = subscriber.handler;
    if (handler == nullptr) break;
    lock.unlock();
    if (const absl::Status called = Guarded([&] { (*handler)(change); }); !called.ok()) {
      logger_.Log(LogLevel::kError, "a cache's handler failed",
                  {{"resource", resource_.ToString()},
                   {"key", KeyOf(change.object().metadata()).ToString()},
                   {"error", ToStd(called.message())}});
    }
    handler.reset();
    lock.lock();
  }
  --handlers_entered;
  subscriber.caller = std::thread::id();
  turn_ended_.notify_all();
}

}  // namespace keelson::controller
