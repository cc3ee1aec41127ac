// SPDX-License-Identifier: Apache-2.0
//
// What the controller of a StatefulSet or a DaemonSet keeps between turns.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#include "keelson/controller/cache.h"

namespace keelson::controllers {

// Spaces out the removal of the pods that keep failing in one place: a node, or an ordinal.
class FailurePauses {
 public:
  // When the next may be removed. After the first `unpaused` removals there is a pause of a second,
  // which doubles up to 15 minutes.
  absl::Time DueAt(const std::string& place, int unpaused) const {
    const auto found = places_.find(place);
    if (found == places_.end() || found->second.count < unpaused) return absl::InfinitePast();
    const int doublings = std::min(found->second.count - unpaused, 10);
    return found->second.last + std::min(absl::Seconds(1 << doublings), kLongest);
  }

  void NoteRemoval(const std::string& place, absl::Time now) {
    Removals& removals = places_[place];
    ++removals.count;
    removals.last = now;
  }

  void Forgive(const std::string& place) { places_.erase(place); }

  // Forgives the places that have been quiet for two of the longest pauses.
  void Expire(absl::Time now) {
    std::erase_if(places_, [now](const auto& one) { return now - one.second.last > 2 * kLongest; });
  }

 private:
  static constexpr absl::Duration kLongest = absl::Minutes(15);

  struct Removals {
    int count = 0;
    absl::Time last;
  };
  std::map<std::string, Removals> places_;
};

// A T for each set, which starts afresh when the set's spec changes. Thread-safe, but a T is only
// for the worker that has its set.
template <typename T>
class SetMemories {
 public:
  T& Of(const ObjectMeta& set) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[KeyOf(set)];
    if (entry.uid != set.uid() || entry.generation != set.generation()) {
      entry = {set.uid(), set.generation(), T()};
    }
    return entry.memory;
  }

  void Forget(const ObjectKey& set) {
    const std::lock_guard lock(mutex_);
    entries_.erase(set);
  }

 private:
  struct Entry {
    std::string uid;
    std::int64_t generation = 0;
    T memory;
  };
  std::mutex mutex_;
  std::map<ObjectKey, Entry> entries_;
};

}  // namespace keelson::controllers
