// SPDX-License-Identifier: Apache-2.0
#include "api/core/namespace.h"

namespace keelson::rules {
namespace {

void ValidateNamespaceFinalizer(const std::string& name, const Field& field) {
  if (field.Name(name, CheckQualifiedName) && name.find('/') == std::string::npos &&
      !IsAnyOf(name, {"kubernetes", "orphan", "foregroundDeletion"})) {
    field.Invalid(name, "name is neither a standard finalizer name nor is it fully qualified");
  }
}

}  // namespace

void DefaultNamespace(core::v1::Namespace& object) {
  ObjectMeta& metadata = *object.mutable_metadata();
  if (!metadata.name().empty()) {
    (*metadata.mutable_labels())["kubernetes.io/metadata.name"] = metadata.name();
  }
  if (object.status().phase().empty()) object.mutable_status()->set_phase("Active");
}

void ValidateNamespace(const core::v1::Namespace& object, const core::v1::Namespace* /*old*/,
                       const Field& root) {
  for (const std::string& name : object.spec().finalizers()) {
    ValidateNamespaceFinalizer(name, root / "spec" / "finalizers");
  }
}

void ValidateNamespaceFinalizers(const core::v1::Namespace& object,
                                 const core::v1::Namespace* /*old*/, const Field& root) {
  (root / "spec" / "finalizers").Each(object.spec().finalizers(), ValidateNamespaceFinalizer);
}

void ValidateNamespaceStatus(const core::v1::Namespace& object, const core::v1::Namespace* /*old*/,
                             const Field& root) {
  const bool deleted = object.metadata().has_deletion_timestamp();
  if (object.status().phase() == (deleted ? "Terminating" : "Active")) return;
  // Kubernetes spells the field so.
  (root / "status" / "Phase")
      .Invalid(object.status().phase(),
               deleted ? "may only be 'Terminating' if `deletionTimestamp` is not empty"
                       : "may only be 'Active' if `deletionTimestamp` is empty");
}

}  // namespace keelson::rules
