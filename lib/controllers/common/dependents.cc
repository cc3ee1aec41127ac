// SPDX-License-Identifier: Apache-2.0
#include "controllers/common/dependents.h"

#include <string>
#include <utility>

#include "keelson/controller/finalizer.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/errors.h"

namespace keelson::controllers {
namespace {

std::string OrphansIn(const std::string& namespace_name) { return "/" + namespace_name; }

// By their controller's uid. Those that another kind controls take no room.
ObjectIndex IndexByClaim(const ObjectCache& cache, const std::string& owner_kind) {
  return cache.AddIndex([owner_kind](const Object& object) -> std::vector<std::string> {
    const meta::v1::OwnerReference* owner = ControllerOf(object.metadata());
    if (owner == nullptr) return {OrphansIn(object.metadata().namespace_())};
    if (owner->kind() == owner_kind) return {owner->uid()};
    return {};
  });
}

}  // namespace

void DropFinalizer(ObjectMeta& metadata, std::string_view name) {
  for (int i = metadata.finalizers_size() - 1; i >= 0; --i) {
    if (metadata.finalizers(i) == name) metadata.mutable_finalizers()->DeleteSubrange(i, 1);
  }
}

std::optional<LabelSelector> OwnersSelector(const meta::v1::LabelSelector& selector) {
  absl::StatusOr<LabelSelector> read = LabelSelector::From(selector);
  if (!read.ok() || read->empty()) return std::nullopt;
  return *std::move(read);
}

std::optional<LabelSelector> OwnersSelector(const StringMap& selector) {
  if (selector.empty()) return std::nullopt;
  return LabelSelector::Equal(selector);
}

ObjectDependents::ObjectDependents(Manager& manager, const Kind& owner, SyncedObjects dependents,
                                   std::string finalizer)
    : dependents_(std::move(dependents)),
      owners_(manager.client(), owner),
      cached_owners_(manager.GetCache(owner)),
      by_claim_(IndexByClaim(dependents_.cache(), owner.gvk.kind)),
      finalizer_(std::move(finalizer)) {}

absl::StatusOr<SharedList<Object>> ObjectDependents::Of(const ObjectMeta& owner) const {
  KEELSON_ASSIGN_OR_RETURN(SharedList<Object> owned, by_claim_.Find(owner.uid()));
  std::erase_if(owned, [&](const std::shared_ptr<const Object>& object) {
    return object->metadata().namespace_() != owner.namespace_();
  });
  return owned;
}

absl::StatusOr<SharedList<Object>> ObjectDependents::Claim(
    const Context& ctx, const ObjectMeta& owner, const std::optional<LabelSelector>& selector,
    Test belongs, Test is_adoptable) const {
  if (owner.has_deletion_timestamp() || !selector) return Of(owner);
  // The orphans first: one that is orphaned in between is then in neither, and not in both.
  KEELSON_ASSIGN_OR_RETURN(const auto orphans, by_claim_.Find(OrphansIn(owner.namespace_())));
  KEELSON_ASSIGN_OR_RETURN(SharedList<Object> owned, Of(owner));
  const auto is_wanted = [&](const Object& object) {
    return selector->Matches(object.metadata().labels()) && belongs(object);
  };
  SharedList<Object> changing;
  for (const auto& orphan : orphans) {
    if (orphan->metadata().has_deletion_timestamp()) continue;
    if (is_wanted(*orphan) && is_adoptable(*orphan)) changing.push_back(orphan);
  }
  if (!changing.empty()) KEELSON_RETURN_IF_ERROR(CheckAlive(ctx, owner));
  for (const auto& own : owned) {
    if (!is_wanted(*own)) changing.push_back(own);
  }
  if (changing.empty()) return owned;

  for (const auto& cached : changing) {
    const bool fits = belongs(*cached);
    const auto settle = [&](ObjectMeta& metadata) {
      if (!fits || !selector->Matches(metadata.labels())) {
        RemoveOwner(owner, metadata);
        if (ControllerOf(metadata) == nullptr) DropFinalizer(metadata, finalizer_);
      } else if (ControllerOf(metadata) == nullptr) {
        internal::AddOwner(owners_.kind().gvk, owner, {.controller = true}, metadata).IgnoreError();
        if (!finalizer_.empty() && !metadata.has_deletion_timestamp() &&
            !HasFinalizer(metadata, finalizer_)) {
          metadata.add_finalizers(finalizer_);
        }
      }
    };
    const absl::Status written = dependents_.EditMetadata(ctx, *cached, settle).status();
    if (!IsNotFound(written)) KEELSON_RETURN_IF_ERROR(written);
  }
  return Of(owner);
}

// What is adopted by an owner that has just gone, orphaning it, would be collected.
absl::Status ObjectDependents::CheckAlive(const Context& ctx, const ObjectMeta& owner) const {
  KEELSON_ASSIGN_OR_RETURN(const Object now, owners_.In(owner.namespace_()).Get(ctx, owner.name()));
  if (now.metadata().uid() == owner.uid() && !now.metadata().has_deletion_timestamp()) {
    return absl::OkStatus();
  }
  return ConflictError(owners_.kind().group_resource(), owner.name(),
                       "it is being deleted, and adopts nothing");
}

void ObjectDependents::Trigger(ObjectController& controller, SelectorOf selector_of) const {
  const auto adopters = [owners = cached_owners_, selector_of](const Object& object) {
    std::vector<ObjectKey> keys;
    const ObjectMeta& orphan = object.metadata();
    if (ControllerOf(orphan) != nullptr) return keys;
    for (const auto& owner : owners.List(orphan.namespace_()).value_or(SharedList<Object>())) {
      const std::optional<LabelSelector> selector = selector_of(*owner);
      if (selector && selector->Matches(orphan.labels())) keys.push_back(KeyOf(owner->metadata()));
    }
    return keys;
  };
  controller.Owns(dependents_.api().kind());
  controller.triggers.push_back({.kind = dependents_.api().kind(), .keys = adopters});
}

}  // namespace keelson::controllers
