// SPDX-License-Identifier: Apache-2.0
//
// The `scale` subresource. A Resource<T> has it if its .proto file says so.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/registry/store.h"
#include "keelson/rest/route.h"
#include "keelson/runtime/scheme.h"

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

// autoscaling/v1's Scale: the Scheme's, or else one of the same shape that links no built-in kind.
Kind ScaleKindIn(const Scheme& scheme);

// The `scale` subresource of `parent`, which holds messages or Unstructured objects: an
// autoscaling/v1 Scale that is read from the parent and written through the parent's own rules.
// To serve it in another version of the parent, change the route's `resource`. A parent from
// Store::InVersion needs its `converter`. Add the route to Assembly::routes.
rest::Route MakeScaleRoute(const Kind& scale, std::shared_ptr<Store> parent, ScalePaths paths,
                           rest::Converter converter = {});

}  // namespace keelson
