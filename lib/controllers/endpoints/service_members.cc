// SPDX-License-Identifier: Apache-2.0
#include "controllers/endpoints/service_members.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/strings.h"
#include "controllers/endpoints/pod_endpoint.h"
#include "controllers/service_labels.h"
#include "controllers/service_sync.h"
#include "keelson/api/core/service.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

using core::v1::Node;
using core::v1::Pod;
using core::v1::Service;

bool SelectsPods(const Service& source) {
  return !source.spec().selector().empty() && !api::IsExternalName(source.spec());
}

std::string LabelFile(const ObjectMeta& metadata, const StringMap::value_type& label) {
  return Cat(metadata.namespace_(), "/", label.first, "=", label.second);
}

absl::Time ReadinessChanged(const Pod* pod) {
  const core::v1::PodCondition* ready = pod != nullptr ? ReadyCondition(*pod) : nullptr;
  const bool known = ready != nullptr && !IsUnset(ready->last_transition_time());
  return known ? ToTime(ready->last_transition_time()) : absl::InfiniteFuture();
}

std::string_view ZoneOrNone(const std::shared_ptr<const Node>& node) {
  return node != nullptr ? LabelOf(node->metadata(), kZoneLabel) : std::string_view();
}

}  // namespace

// Services come last, so that what the other caches hold already has no entry to update.
ServiceMembers::ServiceMembers(const Cache<Service>& services, const Cache<Pod>& pods,
                               const Cache<Node>& nodes, Notify notify)
    : pods_(pods), notify_(std::move(notify)) {
  subscriptions_.push_back(nodes.Subscribe(std::bind_front(&ServiceMembers::OnNode, this)));
  subscriptions_.push_back(pods.Subscribe(std::bind_front(&ServiceMembers::OnPod, this)));
  subscriptions_.push_back(services.Subscribe(std::bind_front(&ServiceMembers::OnService, this)));
}

std::optional<ServiceMembers::Selection> ServiceMembers::Take(const ObjectKey& key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return std::nullopt;
  Entry& entry = found->second;
  Selection selection{entry.service, {}, std::exchange(entry.changed, absl::InfiniteFuture())};
  selection.pods.reserve(entry.pods.size());
  for (const auto& [name, pod] : entry.pods) selection.pods.push_back(pod);
  return selection;
}

void ServiceMembers::OnService(const CacheChange<Service>& change) {
  const ObjectKey key = KeyOf(change.object().metadata());
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[key];
  const auto old = std::exchange(entry.service, change.after);
  if (change.after == nullptr || !SelectsPods(*change.after)) {
    Unfile(entry);
    entries_.erase(key);
  } else if (old == nullptr) {
    entry.changed = ToTime(change.after->metadata().creation_timestamp());
    File(entry);
  } else if (!SameEntries(old->spec().selector(), change.after->spec().selector())) {
    Unfile(entry);
    File(entry);
  }
  notify_(key);
}

// The scan may see a change that OnPod has yet to hear of. Applying that again does no harm.
void ServiceMembers::File(Entry& entry) {
  const ObjectMeta& metadata = entry.service->metadata();
  const StringMap& labels = entry.service->spec().selector();
  // Under the label that the fewest others are, since many Services share one such as `release`.
  std::size_t fewest = SIZE_MAX;
  for (const auto& label : labels) {
    std::string file = LabelFile(metadata, label);
    const auto found = by_label_.find(file);
    const std::size_t others = found == by_label_.end() ? 0 : found->second.size();
    if (others < fewest) entry.filed_under = std::move(file);
    fewest = std::min(fewest, others);
  }
  by_label_[entry.filed_under].insert(&entry);
  entry.selector = LabelSelector::Equal(labels);
  for (auto& pod : pods_.List(metadata.namespace_(), entry.selector).value_or(SharedList<Pod>())) {
    entry.pods.emplace(pod->metadata().name(), pod);
  }
}

void ServiceMembers::Unfile(Entry& entry) {
  entry.pods.clear();
  const auto file = by_label_.find(entry.filed_under);
  if (file == by_label_.end()) return;
  file->second.erase(&entry);
  if (file->second.empty()) by_label_.erase(file);
}

std::vector<ServiceMembers::Entry*> ServiceMembers::Selecting(const Pod* pod) const {
  std::vector<Entry*> selecting;
  if (pod == nullptr) return selecting;
  for (const auto& label : pod->metadata().labels()) {
    const auto file = by_label_.find(LabelFile(pod->metadata(), label));
    if (file == by_label_.end()) continue;
    for (Entry* entry : file->second) {
      if (entry->selector.Matches(pod->metadata().labels())) selecting.push_back(entry);
    }
  }
  // The order of neither map may decide which Service is served first.
  std::ranges::sort(selecting, {}, [](const Entry* entry) -> const std::string& {
    return entry->service->metadata().name();
  });
  return selecting;
}

void ServiceMembers::OnPod(const CacheChange<Pod>& change) {
  const Pod* before = change.before.get();
  const Pod* after = change.after.get();
  const std::string& name = change.object().metadata().name();
  const bool matters = EndpointMayDiffer(before, after);
  const absl::Time transition = ReadinessChanged(after);
  const bool timed = matters && transition != ReadinessChanged(before);

  const std::lock_guard lock(mutex_);
  for (Entry* entry : Selecting(before)) {
    entry->pods.erase(name);
    if (matters) notify_(KeyOf(entry->service->metadata()));
  }
  for (Entry* entry : Selecting(after)) {
    entry->pods[name] = change.after;
    if (timed) entry->changed = std::min(entry->changed, transition);
    if (matters) notify_(KeyOf(entry->service->metadata()));
  }
}

void ServiceMembers::OnNode(const CacheChange<Node>& change) {
  if (ZoneOrNone(change.before) == ZoneOrNone(change.after)) return;
  const auto is_there = [&](const auto& member) {
    return member.second->spec().node_name() == change.object().metadata().name();
  };
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : entries_) {
    if (std::ranges::any_of(entry.pods, is_there)) notify_(key);
  }
}

}  // namespace keelson::controllers
