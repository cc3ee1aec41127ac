// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/persistent_volume.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

void ValidatePersistentVolume(const core::v1::PersistentVolume& volume,
                              const core::v1::PersistentVolume* old, const Field& root);
// A spec that stands in a VolumeAttachment, with no volume of its own.
void ValidateInlineVolumeSpec(const core::v1::PersistentVolumeSpec& spec, const Field& field);

// That there is exactly one source, and its rules. `spec` is the field that holds it, and
// `volume_name` is empty for an inline spec.
void ValidatePersistentSource(const core::v1::PersistentVolumeSource& source,
                              std::string_view volume_name, bool has_affinity, const Field& spec);

}  // namespace keelson::resources
