// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/claim.h"
#include "keelson/api/storage/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"

namespace keelson::admission {
namespace {

class ClaimResizing final : public Admission {
 public:
  explicit ClaimResizing(std::shared_ptr<Store> classes) : classes_(std::move(classes)) {}

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    using Claim = core::v1::PersistentVolumeClaim;
    if (request.operation != AdmissionRequest::kUpdate) return absl::OkStatus();
    const Claim* claim = object->TryAs<Claim>();
    if (claim == nullptr) return absl::OkStatus();
    const Claim& old = request.old->As<Claim>();
    if (api::StorageIn(claim->spec().resources().requests()) <=
        api::StorageIn(old.spec().resources().requests())) {
      return absl::OkStatus();
    }
    KEELSON_ASSIGN_OR_RETURN(const bool allowed,
                             AllowsExpansion(request.call.ctx, api::ClassOf(old).value_or("")));
    if (allowed) return absl::OkStatus();
    return ForbiddenError(request.resource, claim->metadata().name(),
                          "only dynamically provisioned pvc can be resized, and only if its "
                          "storage class has allowVolumeExpansion");
  }

 private:
  absl::StatusOr<bool> AllowsExpansion(const Context& ctx, std::string_view name) const {
    // An annotation can hold anything.
    if (!CheckDnsSubdomain(name).empty()) return false;
    const absl::StatusOr<SharedObject> found =
        classes_->Get(SystemCall(ctx, "", std::string(name)), {});
    if (absl::IsNotFound(found.status())) return false;
    KEELSON_RETURN_IF_ERROR(found.status());
    KEELSON_ASSIGN_OR_RETURN(const auto object, found->object());
    return object->As<storage::v1::StorageClass>().allow_volume_expansion();
  }

  std::shared_ptr<Store> classes_;
};

}  // namespace

Extension PersistentVolumeClaimResize() {
  return PluginOver<ClaimResizing, storage::v1::StorageClass>("PersistentVolumeClaimResize");
}

}  // namespace keelson::admission
