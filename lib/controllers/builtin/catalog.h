// SPDX-License-Identifier: Apache-2.0
//
// Every built-in controller that has a name.
#pragma once

#include <span>
#include <string_view>

#include "controllers/accounts/furnishing.h"
#include "keelson/controller/manager.h"
#include "keelson/controllers/builtin.h"

namespace keelson::controllers {

// So that a webhook that hangs on one deletion does not hold up the others.
inline constexpr int kFewestDeleters = 4;

// What a controller is added with.
struct Launch {
  ControllerOptions workers() const { return {.workers = options.workers}; }

  Manager& manager;
  const BuiltinControllerOptions& options;
  const FurnishingNews& furnishings;
};

struct BuiltinController {
  std::string_view name;
  // kube-controller-manager's other name for it, if any. Either may end in "-controller".
  std::string_view alias;
  // The Lease of the program that does its work while that runs, if any.
  std::string_view rival;
  // Whether it runs unless it is named.
  bool BuiltinControllerOptions::* by_default;
  // The first object that `wakes` accepts has `add` called. Both are null for one with no cache.
  bool (*wakes)(const GroupKind& kind, const ObjectMeta& metadata) = nullptr;
  absl::Status (*add)(const Launch& launch) = nullptr;
};

std::span<const BuiltinController> BuiltinCatalog();

// Any but the one that every cluster has. Metadata does not tell whether it has a selector.
bool IsUsersService(const GroupKind& kind, const ObjectMeta& metadata);

}  // namespace keelson::controllers
