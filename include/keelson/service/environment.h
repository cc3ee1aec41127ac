// SPDX-License-Identifier: Apache-2.0
//
// What a container starts with: its variables, command and arguments. Nothing here does I/O.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/meta/quantity.h"

namespace keelson {

struct EnvironmentVariable {
  std::string name;
  std::string value;

  bool operator==(const EnvironmentVariable&) const = default;
};

using Environment = std::vector<EnvironmentVariable>;

// As a Cache lists them. None may be null.
using SharedServices = std::vector<std::shared_ptr<const core::v1::Service>>;

// Those of `all` that the pod is told of, by name: `default/kubernetes` and, unless it turns
// `enableServiceLinks` off, those of its namespace, where one named `kubernetes` takes that one's
// place. A Service without a cluster IP is never among them.
SharedServices ServicesVisibleTo(const core::v1::Pod& pod, const SharedServices& all);

// For `my-db`: MY_DB_SERVICE_HOST, MY_DB_SERVICE_PORT, one such for each named port, and the link
// variables MY_DB_PORT and MY_DB_PORT_5432_TCP with its _PROTO, _PORT and _ADDR. A Service without
// a cluster IP yields nothing. Services are taken by name, and the later one wins a clash.
Environment ServiceVariables(const SharedServices& services);

// Replaces each $(NAME) that `variables` has, and each $$ by $, in one pass: what is put in is not
// looked at again. All else stays. Of two variables of one name, the later counts.
//
// ResourceExhausted: the result would pass 8 MiB.
absl::StatusOr<std::string> ExpandVariables(std::string_view text, const Environment& variables);

// What a container's environment may draw on, beside its pod.
struct EnvironmentSources {
  // Any Services; the pod gets the variables of those that it can see.
  SharedServices services;
  // Each fetches an object of the pod's namespace, or fails with NotFound. They are called on the
  // caller's thread, at most once for a name. An empty function finds nothing.
  std::function<absl::StatusOr<core::v1::ConfigMap>(const std::string& name)> config_map;
  std::function<absl::StatusOr<core::v1::Secret>(const std::string& name)> secret;
  // The node's, which stand in for a limit that neither the container nor the pod sets.
  std::map<std::string, Quantity> allocatable;
};

struct ResolvedContainer {
  // No name twice: the declared variables in order of first declaration, then the Services'.
  Environment environment;
  // Expanded from `environment`. Empty where the container leaves them to its image.
  std::vector<std::string> command;
  std::vector<std::string> args;
};

// `env` beats `envFrom`, which beats the Services' variables, and in each a later entry beats an
// earlier one. An `env` value is expanded from what precedes it and from the Services' variables;
// one that comes from `valueFrom` is not. An optional reference to what is missing sets nothing.
// Addresses are read from the pod's `status`, so fill those in first.
//
// Errors name the variable, and never show a value. Beside those of the sources:
//   NotFound: a ConfigMap, Secret or key is missing, and not optional.
//   InvalidArgument: an unknown field, resource or container, or a value with a NUL byte.
//   ResourceExhausted: the values together would pass 8 MiB, more than Linux starts a process with.
absl::StatusOr<ResolvedContainer> ResolveContainer(const core::v1::Pod& pod,
                                                   const core::v1::Container& container,
                                                   const EnvironmentSources& sources);

}  // namespace keelson
