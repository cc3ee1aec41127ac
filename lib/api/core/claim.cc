// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/claim.h"

#include "keelson/api/annotations.h"

namespace keelson::api {

std::optional<std::string_view> AnnotatedClass(const core::v1::PersistentVolumeClaim& claim) {
  const auto& annotations = claim.metadata().annotations();
  const auto found = annotations.find(kClassAnnotation);
  if (found == annotations.end()) return std::nullopt;
  return found->second;
}

std::optional<std::string_view> ClassOf(const core::v1::PersistentVolumeClaim& claim) {
  if (const auto annotated = AnnotatedClass(claim)) return annotated;
  if (!claim.spec().has_storage_class_name()) return std::nullopt;
  return claim.spec().storage_class_name();
}

bool IsDefaultStorageClass(const meta::v1::ObjectMeta& metadata) {
  const auto is_true = [&](const char* key) {
    const auto found = metadata.annotations().find(key);
    return found != metadata.annotations().end() && found->second == "true";
  };
  return is_true("storageclass.kubernetes.io/is-default-class") ||
         is_true("storageclass.beta.kubernetes.io/is-default-class");
}

}  // namespace keelson::api
