// SPDX-License-Identifier: Apache-2.0
//
// An event is stored as core/v1, and seen also as events.k8s.io/v1.
#pragma once

#include "keelson/api/core/v1/event.pb.h"
#include "keelson/rules/field.h"
#include "keelson/runtime/scheme.h"

namespace keelson::rules {

void AddEventConversions(Scheme::Builder& builder);

// What core/v1 asks of a write.
void ValidateCoreEvent(const core::v1::Event& event, const core::v1::Event* old, const Field& root);
// What events.k8s.io/v1 asks, which is more. Fields are named as in core/v1, as Kubernetes does.
void ValidateStrictEvent(const core::v1::Event& event, const core::v1::Event* old,
                         const Field& root);

}  // namespace keelson::rules
