// SPDX-License-Identifier: Apache-2.0
//
// Pruning and defaulting.
#include <algorithm>
#include <iterator>

#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/custom_schema.h"
#include "keelson/runtime/wire_wording.h"
#include "runtime/structural/trail.h"

namespace keelson::structural {
namespace {

constexpr std::size_t kMaxReportedFields = 100;
constexpr std::size_t kMaxDefaultBytes = std::size_t{4} << 20;

template <typename Predicate>
void EraseMembers(Value::Map& map, const Predicate& unwanted) {
  std::vector<Value::Map::Member> members = map.TakeMembers();
  std::erase_if(members, unwanted);
  map = Value::Map(std::move(members));
}

// Part of pruning, which an apply skips: there, such a null is left for validation to refuse.
void DropStrayNulls(const CustomSchema& schema, Value::Map& map) {
  const auto is_stray = [&](const Value::Map::Member& member) {
    const CustomSchema* known = member.second.is_null() ? schema.Member(member.first) : nullptr;
    return known != nullptr && !known->nullable && !known->default_value;
  };
  if (std::ranges::any_of(map, is_stray)) EraseMembers(map, is_stray);
}

class Pruner {
 public:
  explicit Pruner(DecodeReport* report) : report_(report) {}

  const absl::Status& status() const { return status_; }

  // `preserve` comes from a list above that keeps unknown fields.
  void Walk(const CustomSchema& schema, Value& value, const Trail& at, bool preserve) {
    preserve = preserve || schema.preserve_unknown;
    if (value.is_map()) {
      WalkMap(schema, value.mutable_map(), at, preserve);
    } else if (value.is_array()) {
      std::size_t index = 0;
      for (Value& item : value.mutable_array()) {
        Walk(schema.items ? *schema.items : nothing_, item, at.Index(index++), preserve);
      }
    }
  }

 private:
  void WalkMap(const CustomSchema& schema, Value::Map& map, const Trail& at, bool preserve) {
    const auto is_identity = [&](std::string_view key) {
      return schema.embedded_resource &&
             (key == "apiVersion" || key == "kind" || key == "metadata");
    };
    bool has_unknown = false;
    for (auto& [key, member] : map) {
      if (is_identity(key)) {
        CleanIdentity(key, member, at.Field(key));
      } else if (const CustomSchema* known = schema.Member(key)) {
        Walk(*known, member, at.Field(key), /*preserve=*/false);
      } else if (schema.allows_additional) {
        Walk(nothing_, member, at.Field(key), /*preserve=*/false);
      } else if (!preserve) {
        has_unknown = true;
        Report(at.Field(key));
      }
    }
    DropStrayNulls(schema, map);
    if (!has_unknown) return;
    EraseMembers(map, [&](const Value::Map::Member& member) {
      return !is_identity(member.first) && schema.Member(member.first) == nullptr;
    });
  }

  void CleanIdentity(std::string_view key, Value& value, const Trail& at) {
    if (key != "metadata") {
      if (!value.is_string()) Fail(at, value, "must be a string");
      return;
    }
    ObjectMeta metadata;
    DecodeReport inner;
    if (const absl::Status read = FromValue(value, metadata, &inner); !read.ok()) {
      Fail(at, value, WireWording(read));
      return;
    }
    for (const std::string& field : inner.unknown_fields) Report(at.Field(field));
    value = ToValue(metadata);
  }

  void Report(const Trail& at) {
    if (report_ == nullptr || report_->unknown_fields.size() >= kMaxReportedFields) return;
    report_->unknown_fields.push_back(at.Path().ToString());
  }

  void Fail(const Trail& at, const Value& value, std::string_view why) {
    if (!status_.ok()) return;
    FieldErrors errors;
    errors.Invalid(at.Path(), value, why);
    status_ = BadRequestError(errors.begin()->ToString());
  }

  const CustomSchema nothing_{};
  DecodeReport* report_;
  absl::Status status_;
};

class DefaultFiller {
 public:
  void Walk(const CustomSchema& schema, Value& value) {
    if (value.is_null() && !schema.nullable && Afford(schema, 0)) value = *schema.default_value;
    if (value.is_map()) {
      WalkMap(schema, value.mutable_map());
    } else if (value.is_array() && schema.items != nullptr) {
      for (Value& item : value.mutable_array()) Walk(*schema.items, item);
    }
  }

 private:
  void WalkMap(const CustomSchema& schema, Value::Map& map) {
    AddMissing(schema, map);
    for (auto& [key, member] : map) {
      if (const CustomSchema* known = schema.Member(key)) Walk(*known, member);
    }
  }

  void AddMissing(const CustomSchema& schema, Value::Map& map) {
    std::vector<Value::Map::Member> added;
    for (const auto& [name, property] : schema.defaulted_properties) {
      if (map.Find(name) != nullptr) continue;
      if (!Afford(*property, name.size() + 3)) break;
      added.emplace_back(name, *property->default_value);
    }
    if (added.empty()) return;
    std::ranges::move(map.TakeMembers(), std::back_inserter(added));
    map = Value::Map(std::move(added));
  }

  bool Afford(const CustomSchema& schema, std::size_t key_size) {
    if (!schema.default_value || added_bytes_ > kMaxDefaultBytes) return false;
    added_bytes_ += key_size + schema.default_size;
    return true;
  }

  std::size_t added_bytes_ = 0;
};

}  // namespace

absl::Status Prune(const CustomSchema& schema, Value& value, DecodeReport* report) {
  const FieldPath root;
  Pruner pruner(report);
  pruner.Walk(schema, value, Trail(root), /*preserve=*/false);
  return pruner.status();
}

void ApplyDefaults(const CustomSchema& schema, Value& value) {
  DefaultFiller().Walk(schema, value);
}

}  // namespace keelson::structural
