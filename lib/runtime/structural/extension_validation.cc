// SPDX-License-Identifier: Apache-2.0
//
// What Kubernetes' own extensions to OpenAPI ask of a value: list types and embedded resources.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/custom_schema.h"
#include "runtime/structural/trail.h"

namespace keelson::structural {
namespace {

using NodeVisitor = absl::FunctionRef<void(const CustomSchema&, const Value&, const Trail&)>;

void VisitDescribed(const CustomSchema& schema, const Value& value, const Trail& at,
                    NodeVisitor visit) {
  visit(schema, value, at);
  for (const auto& [key, member] : value.as_map()) {
    const CustomSchema* known = member.is_map() || member.is_array() ? schema.Member(key) : nullptr;
    if (known == nullptr) continue;
    const bool is_entry = known == schema.additional.get();
    VisitDescribed(*known, member, is_entry ? at.Key(key) : at.Field(key), visit);
  }
  if (schema.items == nullptr) return;
  std::size_t index = 0;
  for (const Value& item : value.as_array()) {
    VisitDescribed(*schema.items, item, at.Index(index++), visit);
  }
}

void CheckDistinctItems(const CustomSchema& schema, const Value::Array& items, const Trail& at,
                        FieldErrors& errors) {
  absl::flat_hash_map<std::string, int> seen;
  for (std::size_t i = 0; i < items.size() && errors.size() < FieldErrors::kMaxSize; ++i) {
    if (schema.list_type == Schema::ListType::kMap && !items[i].is_map() && !items[i].is_null()) {
      errors.Invalid(at.Index(i).Path(), items[i],
                     "must be an object for an array of list-type map");
      return;
    }
    const Value key = ListItemKey(schema, items[i]);
    if (++seen[ToJson(key)] == 2) errors.Duplicate(at.Index(i).Path(), key);
  }
}

void CheckEmbeddedResource(const Value& resource, const FieldPath& path, FieldErrors& errors) {
  if (const Value* version = resource.Find("apiVersion"); version == nullptr) {
    errors.Required(path / "apiVersion");
  } else if (version->as_string().empty()) {
    errors.Invalid(path / "apiVersion", *version, "must not be empty");
  } else if (std::ranges::count(version->as_string(), '/') > 1) {
    errors.Invalid(path / "apiVersion", *version,
                   Cat("unexpected GroupVersion string: ", Abbreviate(version->as_string())));
  }
  if (const Value* kind = resource.Find("kind"); kind == nullptr) {
    errors.Required(path / "kind");
  } else if (kind->as_string().empty()) {
    errors.Invalid(path / "kind", *kind, "must not be empty");
  } else {
    ValidateKindName(kind->as_string(), path / "kind", errors);
  }
  const Value* sent = resource.Find("metadata");
  if (sent == nullptr) return;
  ObjectMeta metadata;
  if (const absl::Status read = FromValue(*sent, metadata); !read.ok()) {
    errors.Invalid(path / "metadata", *sent, ToStd(read.message()));
    return;
  }
  if (metadata.name().empty()) metadata.set_name("unnamed");
  ValidateObjectMeta(metadata, {!metadata.namespace_().empty(), CheckPathSegmentName},
                     path / "metadata", errors);
}

}  // namespace

void ValidateKindName(const std::string& kind, const FieldPath& path, FieldErrors& errors) {
  std::string problems;
  for (const std::string_view problem : CheckDns1035Label(absl::AsciiStrToLower(kind))) {
    Append(problems, problems.empty() ? "" : ",", problem);
  }
  if (problems.empty()) return;
  errors.Invalid(path, kind, Cat("may have mixed case, but should otherwise match: ", problems));
}

Value ListItemKey(const CustomSchema& list, const Value& item) {
  if (list.list_type != Schema::ListType::kMap) return item;
  std::vector<Value::Map::Member> key;
  for (const std::string& name : list.list_map_keys) {
    if (const Value* part = item.Find(name)) key.emplace_back(name, *part);
  }
  return Value::Map(std::move(key));
}

void ValidateListTypes(const CustomSchema& schema, const Value& value, const FieldPath& path,
                       FieldErrors& errors) {
  VisitDescribed(schema, value, Trail(path),
                 [&](const CustomSchema& node, const Value& part, const Trail& at) {
                   if (node.list_type == Schema::ListType::kAtomic) return;
                   CheckDistinctItems(node, part.as_array(), at, errors);
                 });
}

void ValidateEmbedded(const CustomSchema& schema, const Value& value, const FieldPath& path,
                      FieldErrors& errors) {
  VisitDescribed(schema, value, Trail(path),
                 [&](const CustomSchema& node, const Value& part, const Trail& at) {
                   if (!node.embedded_resource || !part.is_map()) return;
                   CheckEmbeddedResource(part, at.Path(), errors);
                 });
}

}  // namespace keelson::structural
