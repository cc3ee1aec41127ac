// SPDX-License-Identifier: Apache-2.0
//
// Keeps one object that cannot be decoded from costing a list or a watch all the others.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "keelson/client/object_api.h"

namespace keelson::client_internal {

using UnreadableHandler = std::function<void(const UnreadableObject&)>;

// Which object the body of a watch event is, given why it did not decode. Nothing if it has no
// name.
std::optional<UnreadableObject> IdentifyUnreadable(std::string_view body, const Kind& kind,
                                                   const absl::Status& why);

// ReadList for `api`, with `on_unreadable` as in ListOptions.
absl::StatusOr<ObjectList<Object>> ReadListOf(const ObjectApi& api, std::string_view body,
                                              const UnreadableHandler& on_unreadable);

}  // namespace keelson::client_internal
