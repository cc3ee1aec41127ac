// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>

#include "keelson/base/value.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/schema.h"

namespace keelson::apiserver {

// Collects the named schemas of one OpenAPI document, under the names that Kubernetes gives them.
// Each Add defines a schema and all that it refers to, and returns a reference to it.
class OpenApiSchemas {
 public:
  // `ready_made`, unless it is null, stands in for the kind's own schema.
  Value AddKind(const Kind& kind, const Value& ready_made = {});
  // The list of a kind that has been added.
  Value AddList(const Kind& kind);
  Value AddMessage(const Schema& schema);

  // The value of `components.schemas`.
  Value Take() &&;

 private:
  // A reference to a named schema. One with no name, or an array, is written in place.
  Value Use(const Schema& schema);
  Value Describe(const Schema& schema);
  Value DescribeObject(const Schema& schema);
  Value DescribeProperty(const Schema::Property& property);

  std::map<std::string, Value> definitions_;
};

}  // namespace keelson::apiserver
