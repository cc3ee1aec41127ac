// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/rules/field.h"

namespace keelson::admission {
namespace {

// Null for a resource that has none.
const char* ProtectionFinalizer(const GroupResource& resource) {
  if (resource.group.empty()) {
    if (resource.resource == "persistentvolumeclaims") return "kubernetes.io/pvc-protection";
    if (resource.resource == "persistentvolumes") return "kubernetes.io/pv-protection";
  } else if (resource.group == "storage.k8s.io" && resource.resource == "volumeattributesclasses") {
    return "kubernetes.io/vac-protection";
  }
  return nullptr;
}

class StorageProtection final : public Admission {
 public:
  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (request.operation != AdmissionRequest::kCreate) return absl::OkStatus();
    const char* finalizer = ProtectionFinalizer(request.resource);
    if (finalizer != nullptr && !rules::Contains(object.metadata().finalizers(), finalizer)) {
      object.mutable_metadata()->add_finalizers(finalizer);
    }
    return absl::OkStatus();
  }
};

}  // namespace

Extension StorageObjectInUseProtection() {
  return PluginOver<StorageProtection>("StorageObjectInUseProtection");
}

}  // namespace keelson::admission
