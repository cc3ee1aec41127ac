// SPDX-License-Identifier: Apache-2.0
//
// Objects of any version, written as YAML.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/legacy/scheme.h"
#include "keelson/runtime/codec.h"
#include "keelson/runtime/diff.h"
#include "support/check.h"

namespace keelson::test {

// `members` are those of a YAML flow mapping, without its braces.
inline absl::StatusOr<Object> TryView(std::string_view version, std::string_view kind,
                                      std::string_view members) {
  return Codec(LegacyScheme())
      .Decode("{apiVersion: " + std::string(version) + ", kind: " + std::string(kind) + ", " +
              std::string(members) + "}");
}

inline Object View(std::string_view version, std::string_view kind, std::string_view members) {
  return Ok(TryView(version, kind, members));
}

// The JSON of `object` in `version`.
inline Value Shown(std::string_view version, const Object& object) {
  const Kind* kind = legacy::KindIn(version, object.gvk().kind);
  REQUIRE(kind != nullptr);
  return ToValue(Ok(LegacyScheme().Convert(object, kind->gvk)));
}

inline Value Tree(std::string_view yaml) { return Ok(ParseYaml(yaml)); }

// A line for each part of `part` that `whole` lacks.
inline std::string Lacking(const Value& whole, const Value& part) {
  std::vector<Difference> differences = Diff(part, whole);
  std::erase_if(differences, [](const Difference& difference) {
    return !difference.before && !difference.path.ends_with(']');
  });
  return ToString(differences);
}

}  // namespace keelson::test

// The Value has all that the YAML has. Maps may have more; lists may not.
#define CHECK_HAS(whole, yaml) \
  CHECK(::keelson::test::Lacking(whole, ::keelson::test::Tree(yaml)) == "")
