// SPDX-License-Identifier: Apache-2.0
//
// The `scale` subresource, from the paths that a CRD declares. Any other stored kind can have it
// too.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/registry/store.h"
#include "keelson/rest/route.h"

namespace keelson {

// Where a resource keeps what its Scale shows. Paths are written as in a CRD.
struct ScalePaths {
  std::string spec_replicas = ".spec.replicas";
  std::string status_replicas = ".status.replicas";
  // The label selector of the parent's pods, as text. May be empty. An error fails the request.
  std::function<absl::StatusOr<std::string>(const Object& parent)> selector;
  // By apiVersion, `spec_replicas` in the parent's other versions, where their owners name it.
  std::map<std::string, std::string> spec_replicas_elsewhere;
};

// The `scale` subresource of `parent`, which holds messages or Unstructured objects: an
// autoscaling/v1 Scale that is read from the parent and written through the parent's own rules.
// To serve it in another version of the parent, change the route's `resource`. A parent from
// Store::InVersion needs its `converter`. Add the route to Assembly::routes.
rest::Route MakeScaleRoute(std::shared_ptr<Store> parent, ScalePaths paths,
                           rest::Converter converter = {});

}  // namespace keelson
