// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "keelson/api/apiregistration/v1/types.pb.h"
#include "resources/catalog.h"

namespace keelson::resources {

using apiregistration::v1::APIService;

// What the condition Available says.
struct Availability {
  bool available = false;
  // Empty if there is no such condition.
  std::string reason;
  std::string message;

  bool operator==(const Availability&) const = default;
};

Availability LocalAvailability();
Availability AvailabilityOf(const APIService& service);
void SetAvailability(const Availability& availability, absl::Time now, APIService& service);

// Stores `found`, if the APIService still has the uid and the spec of `checked`, and `replaces`
// holds for what it says now.
absl::Status ReportAvailability(const Context& ctx, const Store& store, const APIService& checked,
                                const Availability& found, absl::Time now,
                                absl::FunctionRef<bool(const Availability& stored)> replaces);

// The kind alone: an ApiRegistrar acts on its objects.
absl::Status AddApiServices(Catalog& catalog);

// Has the server believe a front proxy, and tell extension servers whom to believe, as far as the
// options ask for either. ConfigMaps must have been added.
absl::Status AddExtensionAuthentication(Catalog& catalog);

}  // namespace keelson::resources
