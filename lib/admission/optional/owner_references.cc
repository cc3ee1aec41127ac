// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <string>

#include "base/strings.h"
#include "keelson/admission/optional.h"
#include "keelson/admission/plugin.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/diff.h"

namespace keelson::admission {
namespace {

using meta::v1::OwnerReference;

bool CallerMay(const AdmissionRequest& request, const Access& access) {
  return request.origin->Authorize(request.call.user, access).verdict == Decision::kAllow;
}

bool BlocksOwner(const ObjectMeta& metadata, const std::string& uid) {
  return std::ranges::any_of(metadata.owner_references(), [&uid](const OwnerReference& owner) {
    return owner.uid() == uid && owner.block_owner_deletion();
  });
}

// To give an object an owner is to have it deleted with that owner.
absl::Status RequireRightToDelete(const AdmissionRequest& request, const Object& object) {
  const Access deletion = {.verb = "delete",
                           .resource = request.origin->requested().resource,
                           .subresource = std::string(request.subresource),
                           .namespace_ = request.call.namespace_,
                           .name = object.metadata().name()};
  if (CallerMay(request, deletion)) return absl::OkStatus();
  return Refuse(request, object, "cannot set an ownerRef on a resource you can't delete");
}

absl::Status RequireRightToBlock(const AdmissionRequest& request, const Object& object,
                                 const OwnerReference& owner) {
  Access access = {.verb = "update", .resource = {"*", "*", "*"}, .subresource = "finalizers"};
  if (CallerMay(request, access)) return absl::OkStatus();
  const auto [group, version] = GroupVersion::Parse(owner.api_version());
  const Kind* kind = request.origin->FindResource({group, version, owner.kind()});
  if (kind == nullptr) {
    return Refuse(request, object,
                  Cat("cannot set blockOwnerDeletion in this case because cannot find RESTMapping "
                      "for APIVersion ",
                      Abbreviate(owner.api_version()), " Kind ", Abbreviate(owner.kind())));
  }
  access.resource = {group, version, kind->plural};
  access.name = owner.name();
  if (kind->namespaced) access.namespace_ = request.call.namespace_;
  if (CallerMay(request, access)) return absl::OkStatus();
  return Refuse(request, object,
                "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't "
                "set finalizers on");
}

class OwnerReferencesPlugin final : public Admission {
 public:
  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    if (object == nullptr) return absl::OkStatus();
    const ObjectMeta& before =
        request.old == nullptr ? ObjectMeta::default_instance() : request.old->metadata();
    const auto& owners = object->metadata().owner_references();
    const auto same = [](const OwnerReference& a, const OwnerReference& b) { return Equal(a, b); };
    if (std::ranges::equal(owners, before.owner_references(), same)) return absl::OkStatus();
    if (request.old != nullptr) KEELSON_RETURN_IF_ERROR(RequireRightToDelete(request, *object));
    for (const OwnerReference& owner : owners) {
      if (!owner.block_owner_deletion() || BlocksOwner(before, owner.uid())) continue;
      KEELSON_RETURN_IF_ERROR(RequireRightToBlock(request, *object, owner));
    }
    return absl::OkStatus();
  }
};

}  // namespace

Extension OwnerReferencesPermissionEnforcement() {
  return PluginOver<OwnerReferencesPlugin>("OwnerReferencesPermissionEnforcement");
}

}  // namespace keelson::admission
