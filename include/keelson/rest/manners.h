// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "keelson/runtime/kind.h"

namespace keelson::rest {

// How a resource turns away what it does not serve, and how discovery lists it: for one that must
// answer just as some other server does. Give the same to the resource's route and to those of its
// subresources. The defaults are the ways of Kubernetes' built-in resources.
//
// Each hook may be null. They run after authorization, on many threads at once.
struct Manners {
  // What a request's method and URL say. Valid during the call only.
  struct Request {
    const Kind& resource;
    // As in an Access: "get", "list" and so on. Empty for a method that means none.
    std::string_view verb;
    bool in_namespace = false;
    // Whether the path names an object.
    bool named = false;
    // That name, or the one that a field selector fixes.
    std::string_view name;
  };

  // Asked of every request but a proxy's. False gives the plain-text 404 of a path that lies
  // outside of every API group.
  bool (*has_url)(const Request& request) = nullptr;
  // The error for a verb that the service lacks, or that does not go with the URL. Never OK.
  absl::Status (*wrong_verb)(const Request& request) = nullptr;
  // The error for a subresource that has no route. Never OK.
  absl::Status (*no_subresource)(const Request& request) = nullptr;

  // Verbs are listed in this order, and any others after them by name.
  std::vector<std::string> verb_order;
  // A version's resource list has this subresource ahead of the others, which go by name.
  std::string first_subresource;
  // Aggregated discovery gives a kind's group and version even where they are those of the URL.
  bool qualifies_kinds = false;
};

}  // namespace keelson::rest
