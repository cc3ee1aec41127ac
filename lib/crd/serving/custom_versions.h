// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "crd/definition/definition.h"
#include "keelson/rest/route.h"
#include "keelson/rest/strategy.h"
#include "keelson/server/custom.h"
#include "keelson/webhook/resolver.h"

namespace keelson::crd {

using custom::VersionSchema;

// All the versions of a definition, served or not, and the ways between them.
struct CustomVersions {
  using Schemas = std::map<std::string, std::shared_ptr<const VersionSchema>>;

  // InvalidArgument: a schema does not compile.
  static absl::StatusOr<CustomVersions> Compile(const Crd& crd,
                                                std::shared_ptr<webhook::ServiceResolver> resolver);

  // Prunes an object that is read, and gives it the defaults of the version that it is stored in.
  void SetReading(const std::string& storage_version, rest::StorageRules& storage) const;

  // `version` is one of the definition's.
  const Value& SourceOf(const CrdVersion& version) const;

  // The JSON of each.
  Value::Array sources;
  std::shared_ptr<const Schemas> schemas;
  // Each version's kind, with its defaults.
  Scheme scheme;
  // Prunes what it converts, and gives it no defaults.
  rest::Converter converter;
  // As in Kubernetes, this refuses what the other would prune.
  decltype(rest::Route::convert_for_owners) convert_for_owners;
};

// One version of a definition's kind, under its accepted names and with no schema.
Kind CustomKind(const Crd& crd, const std::string& version);

// The names of all its versions but that for storage, which it must have.
std::vector<std::string> OtherVersionNames(const Crd& crd);

}  // namespace keelson::crd
