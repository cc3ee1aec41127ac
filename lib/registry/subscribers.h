// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "registry/entry.h"
#include "registry/filter.h"

namespace keelson::registry {

// A watcher's place among a cache's changes. The cache's lock guards the last two members.
struct Subscriber {
  Filter filter;
  std::function<void()> wake;
  // It has been given every change up to this revision.
  Revision position = 0;
  // Otherwise no change that was announced since `position` concerns it, however many there were.
  bool behind = true;
};

// Finds the subscribers that a change concerns without looking at the rest. Not thread-safe.
class Subscribers {
 public:
  explicit Subscribers(const StoredKind& stored) : stored_(stored) {}

  void Add(Subscriber& subscriber);
  void Remove(Subscriber& subscriber);
  bool empty() const { return index_.empty(); }

  // Puts behind, and wakes, those that are not yet and could want the change.
  void Announce(const Transition& change) const;
  // Puts them all behind and wakes them. Every change up to `announced` has been announced.
  void WakeAll(Revision announced) const;

 private:
  using Bucket = absl::flat_hash_set<Subscriber*>;
  // By "<namespace>/<value>", with no namespace for those that watch them all.
  using Buckets = absl::flat_hash_map<std::string, Bucket>;

  void Announce(const Transition& change, const Entry& entry, const Facet& facet,
                const Buckets& buckets) const;

  const StoredKind& stored_;
  // Each subscriber is under its filter's anchor; with none, under kNamespace with no value.
  std::map<Facet, Buckets> index_;
};

}  // namespace keelson::registry
