// SPDX-License-Identifier: Apache-2.0
#include "controllers/quota/quota_counter.h"

#include <algorithm>
#include <utility>

#include "base/simulated.h"
#include "controllers/kinds.h"
#include "controllers/quota/census.h"
#include "keelson/client/api.h"
#include "keelson/quota/holds.h"
#include "keelson/runtime/diff.h"

namespace keelson::controllers {
namespace {

using core::v1::ResourceQuota;

constexpr absl::Duration kShortestDelay = absl::Milliseconds(2);
constexpr absl::Duration kLongestDelay = absl::Seconds(5);
constexpr absl::Duration kRediscovery = absl::Seconds(30);
// Discovery may lag behind a CRD's change, so for a while after one it is asked often.
constexpr absl::Duration kQuickRediscovery = absl::Milliseconds(100);
constexpr absl::Duration kDiscoveryLag = absl::Seconds(3);

// Those whose objects need to be read: a held quota takes only the counts that it lacks.
std::set<GroupResource> ResourcesToCount(const std::vector<ResourceQuota>& quotas, absl::Time now) {
  std::set<GroupResource> resources;
  for (const ResourceQuota& each : quotas) {
    const bool held = quota::HeldUntil(each.metadata(), now) > now;
    for (const auto& [name, amount] : each.spec().hard()) {
      if (held && each.status().used().contains(name)) continue;
      if (auto consumer = quota::ConsumerOf(name)) resources.insert(*std::move(consumer));
    }
  }
  return resources;
}

// A quota that has changed meanwhile is left alone: the feed brings it back.
absl::Status WriteQuotaStatus(const Context& ctx, const Client& client, const ResourceQuota& read,
                              core::v1::ResourceQuotaStatus status, absl::Time now) {
  ResourceQuota wanted = read;
  *wanted.mutable_status() = std::move(status);
  quota::DropLapsedHolds(*wanted.mutable_metadata(), now);
  if (Equal(wanted.status(), read.status()) && Equal(wanted.metadata(), read.metadata())) {
    return absl::OkStatus();
  }
  const Api<ResourceQuota> quotas(client, read.metadata().namespace_());
  const absl::Status written = quotas.UpdateStatus(ctx, std::move(wanted)).status();
  return IsConflict(written) || IsNotFound(written) ? absl::OkStatus() : written;
}

}  // namespace

QuotaCounter::QuotaCounter(const Client& client, int workers)
    : client_(client),
      discovery_(client),
      queue_({.name = "resource quota",
              .workers = workers,
              .backoff = {.first = absl::Milliseconds(50), .max = kRediscovery},
              .logger = client.options().logger,
              .metrics = client.options().metrics},
             [this](const Context& ctx, const std::string& name) { return Process(ctx, name); }),
      alarms_({.clock = client.options().clock}, [this](const Context&, const std::string& name) {
        queue_.Add(name);
        return Next::OnChange();
      }) {}

void QuotaCounter::Synced() {
  queue_.Open();
  alarms_.Open();
}

void QuotaCounter::Changed(const GroupKind& kind, const ObjectMeta& metadata) {
  const std::lock_guard lock(mutex_);
  if (ChangesDiscovery(kind)) {
    definitions_changed_ = WallTime();
    for (const auto& [name, followed] : followed_) queue_.AddSoon(name, kQuickRediscovery);
    return;
  }
  const auto found = followed_.find(metadata.namespace_());
  const bool is_quota = kind.kind == "ResourceQuota" && kind.group.empty();
  if (found == followed_.end()) {
    if (is_quota) queue_.Add(metadata.namespace_());
  } else if (is_quota || found->second.kinds.contains(kind)) {
    queue_.AddSoon(metadata.namespace_(), found->second.delay);
  }
}

absl::StatusOr<Next> QuotaCounter::Process(const Context& ctx, const std::string& name) {
  const absl::Time start = WallTime();
  KEELSON_ASSIGN_OR_RETURN(const auto quotas, Api<ResourceQuota>(client_, name).List(ctx));
  absl::StatusOr<Next> next = Next::OnChange();
  if (!quotas.items.empty()) next = Recount(ctx, name, quotas.items);
  const std::lock_guard lock(mutex_);
  if (quotas.items.empty()) {
    followed_.erase(name);
  } else {
    followed_[name].delay = std::clamp(4 * (WallTime() - start), kShortestDelay, kLongestDelay);
  }
  return next;
}

absl::StatusOr<Next> QuotaCounter::Recount(const Context& ctx, const std::string& name,
                                           const Quotas& quotas) {
  const absl::Time now = client_.options().clock->Now();
  QuotaCensus census(quotas, now);
  absl::Status failure;
  bool unserved = false;
  for (const GroupResource& resource : ResourcesToCount(quotas, now)) {
    const absl::StatusOr<std::optional<Kind>> kind = Resolve(ctx, resource);
    failure.Update(kind.status());
    if (!kind.ok()) continue;
    if (!*kind) {
      unserved = true;
      continue;
    }
    // First, so that no change is missed.
    std::unique_lock lock(mutex_);
    followed_[name].kinds.insert((*kind)->gvk.group_kind());
    lock.unlock();
    const absl::Status counted = census.Count(ctx, client_, **kind);
    unserved |= IsNotFound(counted);
    if (!IsNotFound(counted)) failure.Update(counted);
  }

  absl::Time alarm = census.next_change();
  for (std::size_t i = 0; i < quotas.size(); ++i) {
    failure.Update(WriteQuotaStatus(ctx, client_, quotas[i], census.StatusOf(i), now));
    const absl::Time held = quota::HeldUntil(quotas[i].metadata(), now);
    if (held > now) alarm = std::min(alarm, held);
  }
  if (alarm != absl::InfiniteFuture())
    alarms_.AddAfter(name, alarm - client_.options().clock->Now());
  KEELSON_RETURN_IF_ERROR(failure);
  return unserved ? Next::After(DiscoveryLife()) : Next::OnChange();
}

absl::Duration QuotaCounter::DiscoveryLife() {
  const std::lock_guard lock(mutex_);
  return discovered_ < definitions_changed_ + kDiscoveryLag ? kQuickRediscovery : kRediscovery;
}

absl::StatusOr<std::optional<Kind>> QuotaCounter::Resolve(const Context& ctx,
                                                          const GroupResource& resource) {
  if (const Kind* measured = quota::MeasuredKind(resource)) return *measured;
  const absl::Time now = WallTime();
  const absl::Duration life = DiscoveryLife();
  std::unique_lock lock(mutex_);
  if (now >= discovered_ + life) {
    lock.unlock();
    KEELSON_ASSIGN_OR_RETURN(const auto resources, DeletableResources(ctx, discovery_));
    lock.lock();
    served_.clear();
    for (const DiscoveredResource& each : resources) {
      if (each.kind.namespaced) served_.emplace(each.kind.group_resource(), each.kind);
    }
    discovered_ = now;
  }
  const auto found = served_.find(resource);
  return found == served_.end() ? std::optional<Kind>() : found->second;
}

}  // namespace keelson::controllers
