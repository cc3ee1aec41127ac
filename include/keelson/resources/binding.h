// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "keelson/registry/store.h"
#include "keelson/rest/route.h"

namespace keelson {

struct BindingRules {
  // What a Binding's `target.kind` must be, if it names one.
  std::string target_kind = "Node";
  // Writes the target's name into the object, or refuses: with ConflictError if the object is bound
  // already. Required. Runs on many threads at once, and again when another writer gets in between.
  std::function<absl::Status(Object& object, const std::string& target)> assign;
};

// The `binding` subresource for the objects of any store, to add to Assembly::routes.
//
// A core/v1 Binding that is posted to it assigns its object and adds its annotations, in one write.
// A uid or resourceVersion in the Binding is a precondition. The store's own write rules do not
// run, so `assign` can set a field that an update cannot, and the generation stays as it is.
rest::Route MakeBindingRoute(const Store& store, BindingRules rules);

}  // namespace keelson
