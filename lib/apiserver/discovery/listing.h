// SPDX-License-Identifier: Apache-2.0
//
// The groups and versions that a client is told of: those with routes and those registered.
#pragma once

#include <string>
#include <vector>

#include "apiserver/routing/route_table.h"

namespace keelson::apiserver {

// It points into its table. At most one of the pointers is set: neither, for a version that is
// registered and that nothing serves.
struct ListedVersion {
  // Whether today's clients can use it: something serves it, in a way that they speak.
  bool advertised() const {
    return delegate != nullptr || (routes != nullptr && routes->advertised());
  }

  GroupVersion name;
  const VersionRoutes* routes = nullptr;
  const Registered* delegate = nullptr;
  int priority = Registration::kUsualVersionPriority;
};

struct ListedGroup {
  std::string name;
  int priority = Registration::kUsualGroupPriority;
  // The preferred one first. Empty if there is no such group.
  std::vector<ListedVersion> versions;
};

ListedGroup ListGroup(const RouteTable& table, const std::string& name);

// By priority and then by name or, if nothing is registered, in the order in which they came.
std::vector<ListedGroup> ListGroups(const RouteTable& table);

}  // namespace keelson::apiserver
