// SPDX-License-Identifier: Apache-2.0
//
// Serves what a kind's .proto file declares. For a kind that is built in, or has no message, each
// function finds nothing.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "keelson/server/assembly.h"

namespace keelson {

// The entry of the CRD of `stored` for that version of it; a null value unless it is declared.
const Value& DeclaredVersion(const Kind& stored, const Kind& version);
// With the `scale` that C++ asks for, if the version has its fields.
Value DeclaredVersion(const Kind& stored, const Kind& version,
                      const std::optional<ScaleFields>& scale);
// InvalidArgument: a path leads to no field that fits.
absl::Status CheckScale(const Kind& kind, const ScaleFields& scale);

inline bool DeclaresStatus(const Value& version) {
  return version["subresources"].Find("status") != nullptr;
}

// The name, the version's columns, those of `extra`, and the age.
rest::Table DeclaredTable(const Value& version, rest::Table extra = {});

// VersionsOf, where each declared version of a kind that keeps its JSON does so too.
std::vector<VersionDefinition> ServedVersionsOf(const Kind& stored,
                                                std::vector<VersionDefinition> given);

// With the resources' kinds, defaults and versions.
absl::StatusOr<Scheme> SchemeWith(const Scheme& base,
                                  const std::vector<ResourceDefinition>& resources);

// InvalidArgument: a cluster would refuse the kind's CRD.
absl::Status CheckDeclaration(const Kind& kind);

// Adds the selectable fields, under each version's name for them, and what a read prunes.
void AddDeclaredReading(ResourceDefinition& definition);

// Makes the checks and rules of the definition's own message run ahead of its `validate` hooks.
absl::Status AddDeclaredValidation(const Value& version, ResourceDefinition& definition);

// Gives the routes of a version their pruning, OpenAPI and `scale`.
void AddDeclaredRoutes(const Kind& stored, const std::optional<ScaleFields>& scale,
                       const Scheme& scheme, StoredResource& made);

// Adds the routes of a version to `all` with its warning, unless it is not served.
void ServeAsDeclared(const Kind& stored, std::vector<rest::Route> routes,
                     std::vector<rest::Route>& all);

}  // namespace keelson
