// SPDX-License-Identifier: Apache-2.0
//
// The rules of config maps and secrets.
#pragma once

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

// Also moves `stringData` into `data`.
void DefaultSecret(core::v1::Secret& secret);

void ValidateConfigMap(const core::v1::ConfigMap& map, const core::v1::ConfigMap* old,
                       const Field& root);
void ValidateSecret(const core::v1::Secret& secret, const core::v1::Secret* old, const Field& root);

}  // namespace keelson::rules
