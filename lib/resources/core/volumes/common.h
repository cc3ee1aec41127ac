// SPDX-License-Identifier: Apache-2.0
//
// What the tables and the warnings of claims and volumes share.
#pragma once

#include <string>

#include "keelson/rest/call.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// "RWO,ROX".
std::string FormatAccessModes(const List<std::string>& modes);

template <typename Spec>
std::string FormatAttributesClass(const Spec& spec) {
  return spec.has_volume_attributes_class_name() ? spec.volume_attributes_class_name() : "<unset>";
}

// The phase of a claim or a volume, unless it is being deleted.
template <typename T>
Value VolumePhaseCell(const T& object) {
  return object.metadata().has_deletion_timestamp() ? "Terminating" : object.status().phase();
}

void WarnOfClassAnnotation(const ObjectMeta& metadata, const rest::Call& call);

}  // namespace keelson::resources
