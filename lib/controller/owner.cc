// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/owner.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

absl::Status CheckCanOwn(const GroupVersionKind& kind, const ObjectMeta& owner,
                         const ObjectMeta& dependent, bool cluster_scoped_dependent) {
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(Cat(kind.kind, " ", Quote(owner.name()), " cannot own ",
                                          Quote(dependent.name()), ": ", why));
  };
  if (owner.uid().empty())
    return refuse("the owner has no uid; use the object that the server gave");
  if (owner.namespace_().empty()) return absl::OkStatus();
  if (cluster_scoped_dependent)
    return refuse("a cluster-scoped object needs a cluster-scoped owner");
  if (!dependent.namespace_().empty() && dependent.namespace_() != owner.namespace_()) {
    return refuse("they are in different namespaces");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status internal::AddOwner(const GroupVersionKind& kind, const ObjectMeta& owner,
                                Ownership how, ObjectMeta& dependent) {
  if (absl::Status status = CheckCanOwn(kind, owner, dependent, how.cluster_scoped_dependent);
      !status.ok()) {
    return status;
  }
  const auto names_owner = [&](const meta::v1::OwnerReference& other) {
    return other.name() == owner.name() && other.kind() == kind.kind &&
           GroupVersion::Parse(other.api_version()).group == kind.group;
  };
  const meta::v1::OwnerReference* current = ControllerOf(dependent);
  if (how.controller && current != nullptr && !names_owner(*current)) {
    return absl::AlreadyExistsError(Cat(Quote(dependent.name()), " is already controlled by ",
                                        Quote(Cat(current->kind(), "/", current->name()))));
  }

  auto& references = *dependent.mutable_owner_references();
  const auto found = std::find_if(references.begin(), references.end(), names_owner);
  meta::v1::OwnerReference& reference = found != references.end() ? *found : *references.Add();
  if (reference.uid() != owner.uid()) reference.Clear();
  reference.set_api_version(kind.api_version());
  reference.set_kind(kind.kind);
  reference.set_name(owner.name());
  reference.set_uid(owner.uid());
  if (how.controller) {
    reference.set_controller(true);
    reference.set_block_owner_deletion(true);
  }
  return absl::OkStatus();
}

void internal::InheritNameAndNamespace(const ObjectMeta& owner, ObjectMeta& child) {
  if (child.name().empty() && child.generate_name().empty()) child.set_name(owner.name());
  if (child.namespace_().empty() && !owner.namespace_().empty()) {
    child.set_namespace_(owner.namespace_());
  }
}

absl::StatusOr<Object> ApplyOwned(const Context& ctx, const ObjectApi& api,
                                  const Object& dependent) {
  constexpr int kMaxAttempts = 10;
  // No object has it, and an apply that creates takes no notice of it.
  constexpr char kUnusedVersion[] = "9223372036854775807";
  const ObjectMeta& metadata = dependent.metadata();
  const meta::v1::OwnerReference* owner = ControllerOf(metadata);
  if (owner == nullptr) {
    return absl::InvalidArgumentError(Cat(Quote(metadata.name()), " names no controller"));
  }
  const ObjectApi objects = api.namespace_name().empty() ? api.In(metadata.namespace_()) : api;
  for (int attempt = 1;; ++attempt) {
    ApplyOptions options{.force = true, .resource_version = kUnusedVersion};
    if (const absl::StatusOr<Object> found = objects.Get(ctx, metadata.name()); found.ok()) {
      const meta::v1::OwnerReference* actual = ControllerOf(found->metadata());
      if (actual == nullptr || actual->uid() != owner->uid()) {
        return MakeError(Reason::kAlreadyExists,
                         Cat(api.kind().gvk.kind, " ", Quote(metadata.name()),
                             " exists and is not controlled by this ", owner->kind()));
      }
      options.resource_version = found->metadata().resource_version();
    } else if (!IsNotFound(found.status())) {
      return found.status();
    }
    absl::StatusOr<Object> applied = objects.Apply(ctx, dependent, options);
    if (!IsConflict(applied.status()) || attempt == kMaxAttempts) return applied;
  }
}

bool RemoveOwner(const ObjectMeta& owner, ObjectMeta& dependent) {
  auto& references = *dependent.mutable_owner_references();
  const int before = references.size();
  references.erase(std::remove_if(references.begin(), references.end(),
                                  [&](const auto& other) { return other.uid() == owner.uid(); }),
                   references.end());
  return references.size() != before;
}

bool IsOwnedBy(const ObjectMeta& dependent, const ObjectMeta& owner) {
  const auto& references = dependent.owner_references();
  return std::any_of(references.begin(), references.end(),
                     [&](const auto& other) { return other.uid() == owner.uid(); });
}

const meta::v1::OwnerReference* ControllerOf(const ObjectMeta& dependent) {
  for (const meta::v1::OwnerReference& reference : dependent.owner_references()) {
    if (reference.controller()) return &reference;
  }
  return nullptr;
}

}  // namespace keelson
