// SPDX-License-Identifier: Apache-2.0
//
// What a server works out about a Service's spec before it allocates. `old` is null for a creation.
#pragma once

#include <set>
#include <string_view>

#include "keelson/meta/ip.h"
#include "resources/service/validation.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// Keeps what was allocated and is left out of an update, drops what a new type has no use for, and
// settles the IP families for a cluster that has only `family`.
void CompleteServiceSpec(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec* old,
                         std::string_view family, const Field& field);

// For a spec that is read from storage. One that is older than dual stack gets its lists of
// addresses and families, and an ExternalName hides the traffic policy that was validated.
void CompleteStoredSpec(core::v1::ServiceSpec& spec, std::string_view family);

// What a Service holds, or several.
struct Holdings {
  static Holdings Of(const core::v1::ServiceSpec& spec);
  Holdings Without(const Holdings& other) const;

  std::set<IpAddress> addresses;
  std::set<int> ports;
};

}  // namespace keelson::resources
