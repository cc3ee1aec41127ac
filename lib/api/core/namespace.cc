// SPDX-License-Identifier: Apache-2.0
#include "api/core/namespace.h"

namespace keelson::rules {

void DefaultNamespace(core::v1::Namespace& object) {
  ObjectMeta& metadata = *object.mutable_metadata();
  if (!metadata.name().empty()) {
    (*metadata.mutable_labels())["kubernetes.io/metadata.name"] = metadata.name();
  }
  if (object.status().phase().empty()) object.mutable_status()->set_phase("Active");
}

void ValidateNamespace(const core::v1::Namespace& object, const core::v1::Namespace* old,
                       const Field& root) {
  const Field list = root / "spec" / "finalizers";
  list.Each(object.spec().finalizers(), [&](const std::string& name, const Field& item) {
    const Field& at = old != nullptr ? item : list;
    if (at.Name(name, CheckQualifiedName) && name.find('/') == std::string::npos &&
        !IsAnyOf(name, {"kubernetes", "orphan", "foregroundDeletion"})) {
      at.Invalid(name, "needs a domain, as in example.com/cleanup");
    }
  });
}

void ValidateNamespaceStatus(const core::v1::Namespace& object, const core::v1::Namespace* /*old*/,
                             const Field& root) {
  const bool deleted = object.metadata().has_deletion_timestamp();
  if (object.status().phase() == (deleted ? "Terminating" : "Active")) return;
  // Kubernetes spells the field so.
  (root / "status" / "Phase")
      .Invalid(object.status().phase(), "must be Terminating once deleted, and Active until then");
}

}  // namespace keelson::rules
