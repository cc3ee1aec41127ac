// SPDX-License-Identifier: Apache-2.0
//
// What a version takes from the others.
#include "base/strings.h"
#include "keelson/server/custom.h"
#include "server/custom/content.h"

namespace keelson::custom {
namespace {

// The best version that is served and not deprecated, if it ranks above `deprecated`.
std::string_view SuccessorOf(const std::string& deprecated, const Value::Array& versions) {
  std::string_view best = deprecated;
  for (const Value& other : versions) {
    const std::string& name = other["name"].as_string();
    if (other["served"].as_bool() && !other["deprecated"].as_bool() &&
        IsPreferredVersion(name, best)) {
      best = name;
    }
  }
  return best == deprecated ? "" : best;
}

}  // namespace

ScalePaths ScalePathsOf(const Value& version, const Value::Array& versions,
                        const std::string& group) {
  const Value& scale = version["subresources"]["scale"];
  ScalePaths paths{scale["specReplicasPath"].as_string(), scale["statusReplicasPath"].as_string()};
  paths.selector = [path = scale["labelSelectorPath"].as_string()](const Object& object) {
    return ContentAt(object, path).as_string();
  };
  for (const Value& other : versions) {
    if (const Value* theirs = other["subresources"].Find("scale")) {
      paths.spec_replicas_elsewhere[Cat(group, "/", other["name"].as_string())] =
          (*theirs)["specReplicasPath"].as_string();
    }
  }
  return paths;
}

std::string DeprecationWarning(const Value& version, const Value::Array& versions,
                               const GroupVersionKind& gvk) {
  if (!version["deprecated"].as_bool()) return "";
  if (const Value* own = version.Find("deprecationWarning")) return own->as_string();
  std::string warning = Cat(gvk.api_version(), " ", gvk.kind, " is deprecated");
  const std::string_view successor = SuccessorOf(version["name"].as_string(), versions);
  if (!successor.empty()) Append(warning, "; use ", gvk.group, "/", successor, " ", gvk.kind);
  return warning;
}

}  // namespace keelson::custom
