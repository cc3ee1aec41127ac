// SPDX-License-Identifier: Apache-2.0
//
// The way from kubectl's client-side apply, which keeps its configuration in an annotation, to
// server-side apply and back.
#pragma once

#include "keelson/base/value.h"
#include "keelson/runtime/kind.h"
#include "patch/ownership/field_set.h"

namespace keelson::ownership {

inline constexpr char kKubectlManager[] = "kubectl";

// The fields that were last applied from the client's side and still have those values in `live`.
FieldSet UnchangedSinceLastApplied(const Kind& kind, const Value& live);

// Puts `configuration` in the annotation, if there is one. Removes it if that would not fit.
void RefreshLastApplied(Value configuration, ObjectMeta& metadata);

}  // namespace keelson::ownership
