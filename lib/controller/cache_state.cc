// SPDX-License-Identifier: Apache-2.0
#include "controller/cache_state.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::controller {

absl::StatusOr<std::shared_ptr<const Object>> CacheState::Get(const ObjectKey& key) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second.object;
  if (const auto found = unreadable_.find(key); found != unreadable_.end()) {
    return found->second.object.error;
  }
  return synced_ ? NotFoundError(resource_, key.name) : NotSynced();
}

absl::StatusOr<SharedList<Object>> CacheState::List(std::string_view namespace_name,
                                                    const LabelSelector& labels) const {
  const std::lock_guard lock(mutex_);
  if (!synced_) return NotSynced();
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

absl::Status CacheState::CheckSynced() const {
  const std::lock_guard lock(mutex_);
  return synced_ ? absl::OkStatus() : NotSynced();
}

absl::Status CacheState::WaitFor(const Context& ctx, std::uint64_t version) const {
  std::unique_lock lock(mutex_);
  const auto reached = [&] { return synced_ && version_ >= version; };
  const absl::Status waited = ctx.Wait(lock, progressed_, [&] { return reached() || closed_; });
  if (reached()) return absl::OkStatus();
  if (closed_) return WithLastError(absl::StatusCode::kFailedPrecondition, "has stopped");
  return WithLastError(waited.code(), Cat("has not caught up, and ", waited.message()));
}

absl::Status CacheState::NotSynced() const {
  return WithLastError(absl::StatusCode::kUnavailable, "has not finished its first list");
}

absl::Status CacheState::WithLastError(absl::StatusCode code, std::string_view message) const {
  std::string text = Cat("the informer of ", resource_.ToString(), " ", message);
  if (!last_error_.ok()) Append(text, ": ", last_error_.message());
  return {code, text};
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
  turn_ended_.wait(lock, [&] {
    return subscriber->caller == std::thread::id() ||
           subscriber->caller == std::this_thread::get_id();
  });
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

void CacheState::SetError(absl::Status error) {
  const std::lock_guard lock(mutex_);
  last_error_ = std::move(error);
}

void CacheState::Put(std::shared_ptr<const Object> object) {
  const ObjectMeta& metadata = object->metadata();
  std::unique_lock lock(mutex_);
  if (!unreadable_.empty()) unreadable_.erase(KeyOf(metadata));
  Entry& entry = entries_[KeyOf(metadata)];
  entry.list = list_;
  const bool replaced = entry.object != nullptr && entry.object->metadata().uid() != metadata.uid();
  if (entry.object != nullptr && !replaced &&
      entry.object->metadata().resource_version() == metadata.resource_version()) {
    return;
  }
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

void CacheState::Remove(std::shared_ptr<const Object> last) {
  std::unique_lock lock(mutex_);
  const ObjectKey key = KeyOf(last->metadata());
  unreadable_.erase(key);
  if (entries_.erase(key) == 0) return;
  const CacheChange<Object> change{std::move(last), nullptr};
  Publish(lock, {&change, 1});
}

bool CacheState::Note(const UnreadableObject& object) {
  std::unique_lock lock(mutex_);
  const auto known = unreadable_.find(object.key);
  const bool news = known == unreadable_.end() ||
                    known->second.object.resource_version != object.resource_version;
  if (object.deleted) {
    unreadable_.erase(object.key);
  } else {
    unreadable_[object.key] = {object, list_};
  }
  const auto readable = entries_.find(object.key);
  if (readable == entries_.end()) return news;
  readable->second.list = list_;
  if (object.deleted || readable->second.object->metadata().uid() != object.uid) {
    const CacheChange<Object> change{std::move(readable->second.object), nullptr};
    entries_.erase(readable);
    Publish(lock, {&change, 1});
  }
  return news;
}

void CacheState::BeginList() {
  const std::lock_guard lock(mutex_);
  ++list_;
}

void CacheState::EndList() {
  SharedList<Object> vanished;
  {
    const std::lock_guard lock(mutex_);
    absl::erase_if(unreadable_, [this](const auto& entry) { return entry.second.list != list_; });
    for (const auto& [key, entry] : entries_) {
      if (entry.list != list_) vanished.push_back(entry.object);
    }
  }
  for (auto& object : vanished) Remove(std::move(object));
}

void CacheState::Reach(std::string_view resource_version) {
  std::uint64_t version = 0;
  const bool numeric = absl::SimpleAtoi(ToAbsl(resource_version), &version);
  const std::lock_guard lock(mutex_);
  if (numeric) version_ = version;
  synced_ = true;
  last_error_ = absl::OkStatus();
  progressed_.notify_all();
}

void CacheState::Publish(std::unique_lock<std::mutex>& lock,
                         std::span<const CacheChange<Object>> changes) {
  // Whoever subscribes from here on finds these changes in the store instead.
  const Subscribers present = subscribers_;
  for (const auto& subscriber : present) Deliver(lock, *subscriber, changes);
}

void CacheState::Deliver(std::unique_lock<std::mutex>& lock, Subscriber& subscriber,
                         std::span<const CacheChange<Object>> changes) {
  turn_ended_.wait(lock, [&] { return subscriber.caller == std::thread::id(); });
  subscriber.caller = std::this_thread::get_id();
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
  subscriber.caller = std::thread::id();
  turn_ended_.notify_all();
}

}  // namespace keelson::controller
