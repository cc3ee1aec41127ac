// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "keelson/server/assembly.h"

namespace keelson {

// Of the routes of a resource's stored version.
SubresourceParent ParentServedBy(const std::vector<rest::Route>& routes, const Scheme& scheme);

// Adds the subresources to `served`, in each version that has a route there.
absl::Status AddSubresourceRoutes(const std::vector<SubresourceDefinition>& subresources,
                                  const SubresourceParent& parent,
                                  std::vector<rest::Route>& served);

}  // namespace keelson
