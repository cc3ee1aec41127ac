// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/annotations.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/server/stores.h"

namespace keelson::admission {
namespace {

bool IsDefaultIngressClass(const ObjectMeta& metadata) {
  const auto mark = metadata.annotations().find("ingressclass.kubernetes.io/is-default-class");
  return mark != metadata.annotations().end() && mark->second == "true";
}

// Gives a new Ingress that names no class the default one: the newest, and of those the first by
// name.
class DefaultIngressClassPlugin final : public Admission {
 public:
  explicit DefaultIngressClassPlugin(std::shared_ptr<Store> classes)
      : classes_(std::move(classes)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    auto* ingress = object.TryAs<networking::v1::Ingress>();
    if (ingress == nullptr || request.operation != AdmissionRequest::kCreate ||
        ingress->spec().has_ingress_class_name() ||
        ingress->metadata().annotations().contains(api::kIngressClassAnnotation)) {
      return absl::OkStatus();
    }
    std::int64_t newest = INT64_MIN;
    return ForEachStored(request.call.ctx, *classes_, [&](const Object& candidate) {
      const std::int64_t created = candidate.metadata().creation_timestamp().seconds();
      if (!IsDefaultIngressClass(candidate.metadata()) || created <= newest) return;
      newest = created;
      ingress->mutable_spec()->set_ingress_class_name(candidate.metadata().name());
    });
  }

 private:
  const std::shared_ptr<Store> classes_;
};

}  // namespace

Extension DefaultIngressClass() {
  return PluginOver<DefaultIngressClassPlugin, networking::v1::IngressClass>("DefaultIngressClass");
}

}  // namespace keelson::admission
