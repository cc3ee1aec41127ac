// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/base/value.h"
#include "runtime/plan.h"

namespace keelson::runtime {

// With `kind` and `apiVersion` first, unless `gvk` is empty.
std::string MessageToJson(const Message& message, const GroupVersionKind& gvk);
Value MessageToValue(const Message& message, const GroupVersionKind& gvk);
// Likewise for what Serialize wrote, or some of its fields.
Value SerializedToValue(const MessagePlan& plan, std::string_view bytes,
                        const GroupVersionKind& gvk);

// How every such text starts: `{"kind":"Pod","apiVersion":"v1"`.
void AppendJsonStart(std::string& out, const GroupVersionKind& gvk);

}  // namespace keelson::runtime
