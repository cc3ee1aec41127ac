// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/claim.h"
#include "keelson/api/storage/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "keelson/server/stores.h"

namespace keelson::admission {
namespace {

class DefaultStorageClassPlugin final : public Admission {
 public:
  explicit DefaultStorageClassPlugin(std::shared_ptr<Store> classes)
      : classes_(std::move(classes)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (request.operation != AdmissionRequest::kCreate) return absl::OkStatus();
    auto* claim = object.TryAs<core::v1::PersistentVolumeClaim>();
    if (claim == nullptr || api::ClassOf(*claim)) return absl::OkStatus();

    KEELSON_ASSIGN_OR_RETURN(const rest::ListResult classes,
                             classes_->List(SystemCall(request.call.ctx), {}));
    // The list is in the order of names, so the first name wins a tie.
    absl::Time newest = absl::InfinitePast();
    for (const SharedObject& item : classes.items) {
      KEELSON_ASSIGN_OR_RETURN(const auto candidate, item.object());
      const ObjectMeta& metadata = candidate->metadata();
      const absl::Time created = ToTime(metadata.creation_timestamp());
      if (!api::IsDefaultStorageClass(metadata) || created <= newest) continue;
      newest = created;
      claim->mutable_spec()->set_storage_class_name(metadata.name());
    }
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<Store> classes_;
};

}  // namespace

Extension DefaultStorageClass() {
  return PluginOver<DefaultStorageClassPlugin, storage::v1::StorageClass>("DefaultStorageClass");
}

}  // namespace keelson::admission
