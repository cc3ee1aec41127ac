// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void DefaultNamespace(core::v1::Namespace& object);
// For a creation, and for `finalize`.
void ValidateNamespace(const core::v1::Namespace& object, const core::v1::Namespace* old,
                       const Field& root);
// For the `finalize` subresource.
void ValidateNamespaceFinalizers(const core::v1::Namespace& object, const core::v1::Namespace* old,
                                 const Field& root);
void ValidateNamespaceStatus(const core::v1::Namespace& object, const core::v1::Namespace* old,
                             const Field& root);

}  // namespace keelson::rules
