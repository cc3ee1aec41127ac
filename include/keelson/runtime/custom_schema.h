// SPDX-License-Identifier: Apache-2.0
//
// The schema of a custom resource, compiled from its definition, and what it does to an object.
// Every function is thread-safe, but for the members of Patterns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/meta/field_error.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/schema.h"
#include "keelson/runtime/string_formats.h"

namespace keelson::structural {

class Pattern;

// Compiles the patterns of one definition, each once, and refuses those that would cost too much.
class Patterns {
 public:
  static constexpr std::size_t kMaxBytes = 16 << 10;
  static constexpr std::int64_t kMaxInstructions = 50'000;
  static constexpr std::int64_t kMaxTotalInstructions = 1'000'000;

  // InvalidArgument: malformed, or over a limit.
  absl::StatusOr<std::shared_ptr<const Pattern>> Compile(const std::string& pattern);

 private:
  absl::StatusOr<std::shared_ptr<const Pattern>> CompileNew(const std::string& pattern);

  std::map<std::string, absl::StatusOr<std::shared_ptr<const Pattern>>> known_;
  std::int64_t instructions_ = 0;
};

// One node. Immutable once compiled, and so thread-safe.
struct CustomSchema {
  struct Count {
    std::int64_t min = 0;
    std::int64_t max = std::numeric_limits<std::int64_t>::max();
  };
  struct Bound {
    double limit;
    bool exclusive;
  };

  // `source` is an OpenAPI v3 schema. Errors are those of Patterns::Compile.
  static absl::StatusOr<std::unique_ptr<CustomSchema>> Compile(const Value& source,
                                                               Patterns& patterns);

  // The schema of a map's member, or null.
  const CustomSchema* Member(std::string_view key) const;

  Schema::Type type = Schema::Type::kAny;
  bool int_or_string = false;
  bool nullable = false;
  bool preserve_unknown = false;
  bool embedded_resource = false;
  bool atomic = false;
  std::optional<Value> default_value;
  std::size_t default_size = 0;  // As JSON.

  std::map<std::string, std::unique_ptr<CustomSchema>, std::less<>> properties;
  std::vector<std::pair<std::string, const CustomSchema*>> defaulted_properties;
  std::unique_ptr<CustomSchema> additional;
  // `additionalProperties`, where it is a boolean.
  std::optional<bool> allows_additional;
  std::vector<std::string> required;
  Count property_count;

  std::unique_ptr<CustomSchema> items;
  Schema::ListType list_type = Schema::ListType::kAtomic;
  std::vector<std::string> list_map_keys;
  Count item_count;

  std::string format;
  FormatCheck format_check = nullptr;
  std::shared_ptr<const Pattern> pattern;
  Count length;

  std::optional<Bound> minimum;
  std::optional<Bound> maximum;
  std::optional<double> multiple_of;

  // The members of `enum`: as JSON, and the first few as an error shows them.
  absl::flat_hash_set<std::string> choices;
  std::vector<std::string> shown_choices;

  std::vector<std::unique_ptr<CustomSchema>> all_of;
  std::vector<std::unique_ptr<CustomSchema>> any_of;
  std::vector<std::unique_ptr<CustomSchema>> one_of;
  std::unique_ptr<CustomSchema> none_of;
};

// Removes the fields that the schema does not know and the nulls that it neither allows nor has a
// default for, and cleans the metadata of embedded resources.
// `report` may be null. BadRequest: an embedded resource's type or metadata is mistyped.
absl::Status Prune(const CustomSchema& schema, Value& value, DecodeReport* report);

// Fills in defaults. It adds no more than 4 MiB, which is over what can be stored.
void ApplyDefaults(const CustomSchema& schema, Value& value);

// The work that the validation of one request may do. A step is about one value held against one
// node, 32 bytes of text, or 32 bytes times instructions of a pattern.
struct ValidationBudget {
  static constexpr std::int64_t kSteps = 20'000'000;
  std::int64_t left = kSteps;
};

// Checks `value`, which is at `path`. What is unchanged from `old`, unless that is null, may go on
// breaking the rules, but for a whole object, whose path is empty.
void ValidateValue(const CustomSchema& schema, const Value& value, const Value* old,
                   const FieldPath& path, ValidationBudget& budget, FieldErrors& errors);

// Checks that each default in a whole resource's schema, which is at `path`, is valid and has no
// unknown field.
void ValidateDefaults(const CustomSchema& root, const FieldPath& path, ValidationBudget& budget,
                      FieldErrors& errors);

// Checks that sets and map lists have no duplicates.
void ValidateListTypes(const CustomSchema& schema, const Value& value, const FieldPath& path,
                       FieldErrors& errors);

// Checks the type and the metadata of each embedded resource.
void ValidateEmbedded(const CustomSchema& schema, const Value& value, const FieldPath& path,
                      FieldErrors& errors);

// Checks a kind's name, which is a DNS label in any case.
void ValidateKindName(const std::string& kind, const FieldPath& path, FieldErrors& errors);

// What tells an item of a set or a map list from the others.
Value ListItemKey(const CustomSchema& list, const Value& item);

// The shape of a whole resource, for apply and field ownership.
std::shared_ptr<const Schema> MergeSchema(const CustomSchema& root);

}  // namespace keelson::structural
