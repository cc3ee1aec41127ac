// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/base/value.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// Whether objects in a list field, such as a StatefulSet's claim templates, have `kind` and
// `apiVersion` too. They do in what a server sends. The items of a list kind never do.
enum class Embedded { kBare, kWithKind };

// With `kind` and `apiVersion` first, unless `gvk` is empty.
std::string MessageToJson(const Message& message, const GroupVersionKind& gvk,
                          Embedded embedded = Embedded::kBare);
Value MessageToValue(const Message& message, const GroupVersionKind& gvk);
// Likewise for what Serialize wrote, or some of its fields. A list or a map that is always written,
// and was given empty, is empty and not null.
Value SerializedToValue(const MessagePlan& plan, std::string_view bytes,
                        const GroupVersionKind& gvk);

// All but `kind`, `apiVersion` and `metadata`, for which it does not pay.
Value ContentOfMessage(const Message& message);

// How every such text starts: `{"kind":"Pod","apiVersion":"v1"`.
void AppendJsonStart(std::string& out, const GroupVersionKind& gvk);

}  // namespace keelson::runtime
