// SPDX-License-Identifier: Apache-2.0
//
// What sets a Controller's reconciler off, and what does not.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "keelson/runtime/object.h"

namespace keelson {
namespace controller {
class Listeners;
}  // namespace controller

// Whether an update is worth a reconcile. It is not asked about a creation, a deletion or the start
// of one. It runs as a cache's handler does, and must not block. If it throws, that is logged and
// counts as yes. A cache may skip versions, so `before` need not be the one just before.
template <typename T>
using Predicate = std::function<bool(const T& before, const T& after)>;

// A Predicate for any kind. Combine several in a lambda of your own.
struct MetadataPredicate {
  template <typename T>
  bool operator()(const T& before, const T& after) const {
    return test(before.metadata(), after.metadata());
  }

  bool (*test)(const ObjectMeta& before, const ObjectMeta& after);
};

// NOLINTBEGIN(readability-identifier-naming): these are called as functions are.
// More changed than the status and the metadata. For a kind that has no `generation`, such as
// ConfigMap, every update counts; and so does a status that is no subresource.
extern const MetadataPredicate GenerationChanged;
extern const MetadataPredicate LabelsChanged;
extern const MetadataPredicate AnnotationsChanged;
// NOLINTEND(readability-identifier-naming)

// What one object refers to: a name, a key, or a list of either. An empty name is nothing, and an
// empty namespace is the object's own.
struct Referents {
  Referents() = default;
  Referents(std::string name) : keys{{"", std::move(name)}} {}
  Referents(const char* name) : keys{{"", name}} {}
  Referents(ObjectKey key) : keys{std::move(key)} {}
  template <std::ranges::range List>
    requires(!std::convertible_to<const List&, std::string>)
  Referents(const List& list) {
    for (const auto& one : list) keys.push_back(std::move(Referents(one).keys.front()));
  }

  std::vector<ObjectKey> keys;
};

// News from outside the cluster, such as a message queue's or an HTTP callback's: see
// Controller::TriggeredBy. What is fired while no controller runs is dropped, since a controller
// starts by reconciling everything.
//
// A copyable, thread-safe handle; copies share. No call waits for a reconciler.
class ExternalTrigger {
 public:
  ExternalTrigger();

  void Fire(const ObjectKey& key) const;
  // For every object in the controller's cache.
  void FireAll() const;

 private:
  friend class controller::Listeners;
  std::shared_ptr<controller::Listeners> listeners_;
};

}  // namespace keelson
