// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/triggers.h"

#include "controller/listeners.h"

namespace keelson {
namespace {

using TextMap = google::protobuf::Map<std::string, std::string>;

bool TextMapsDiffer(const TextMap& a, const TextMap& b) {
  for (const auto& entry : a) {
    const auto other = b.find(entry.first);
    if (other == b.end() || other->second != entry.second) return true;
  }
  return a.size() != b.size();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
constexpr MetadataPredicate GenerationChanged{
    [](const ObjectMeta& before, const ObjectMeta& after) {
      return after.generation() == 0 || after.generation() != before.generation();
    }};
constexpr MetadataPredicate LabelsChanged{[](const ObjectMeta& before, const ObjectMeta& after) {
  return TextMapsDiffer(before.labels(), after.labels());
}};
constexpr MetadataPredicate AnnotationsChanged{
    [](const ObjectMeta& before, const ObjectMeta& after) {
      return TextMapsDiffer(before.annotations(), after.annotations());
    }};
// NOLINTEND(readability-identifier-naming)

namespace controller {

Listeners::Listening::Listening(const ExternalTrigger& trigger, Listener listener)
    : all_(trigger.listeners_), listener_(std::move(listener)) {
  const std::lock_guard lock(all_->mutex_);
  all_->listeners_.push_back(&listener_);
}

Listeners::Listening::~Listening() {
  const std::lock_guard lock(all_->mutex_);
  std::erase(all_->listeners_, &listener_);
}

void Listeners::Tell(const ObjectKey* key) {
  const std::lock_guard lock(mutex_);
  for (const Listener* listener : listeners_) (*listener)(key);
}

}  // namespace controller

ExternalTrigger::ExternalTrigger() : listeners_(std::make_shared<controller::Listeners>()) {}

void ExternalTrigger::Fire(const ObjectKey& key) const { listeners_->Tell(&key); }

void ExternalTrigger::FireAll() const { listeners_->Tell(nullptr); }

}  // namespace keelson
