// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keelson::cel {

// The type of an expression or a variable. One that describes data also says what Kubernetes knows
// of that data: how large it can be, and how it reads from JSON.
//
// Immutable, thread-safe and cheap to copy.
class Type {
 public:
  enum class Kind : std::uint8_t {
    kDyn,  // Known only at run time.
    kNull,
    kBool,
    kInt,
    kUint,
    kDouble,
    kString,
    kBytes,
    kTimestamp,
    kDuration,
    kList,
    kMap,
    kOptional,
    kObject,     // Has named fields.
    kOpaque,     // A library's, such as a quantity.
    kAny,        // As kDyn, but no macro ranges over it. A device's attributes have it.
    kType,       // Of `int` or `type(x)`.
    kParameter,  // Stands for any one type: the items of `[]` have one.
  };
  enum class ListType : std::uint8_t { kAtomic, kSet, kMap };

  struct Field;
  // By the name that an expression uses: see EscapeFieldName.
  using Fields = std::map<std::string, Field, std::less<>>;

  // What a schema adds to a type. None of it takes part in type checking.
  struct Traits {
    // The most characters, bytes, items or entries, for cost estimates. Unbounded when absent.
    std::optional<std::uint64_t> max_size;
    // The least that a value takes as JSON, which bounds how many fit in a request.
    std::uint64_t min_json_size = 1;
    // Sets and maps are equal in any order, and `+` merges them.
    ListType list_type = ListType::kAtomic;
    std::vector<std::string> list_map_keys;
    // A timestamp that is written without its time of day.
    bool date_only = false;
  };

  // kDyn.
  Type() = default;
  // For the kinds up to kDuration.
  explicit Type(Kind kind) : kind_(kind) {}

  static Type Dyn() { return {}; }
  static Type Any() { return Type(Kind::kAny); }
  static Type Null() { return Type(Kind::kNull); }
  static Type Bool() { return Type(Kind::kBool); }
  static Type Int() { return Type(Kind::kInt); }
  static Type Uint() { return Type(Kind::kUint); }
  static Type Double() { return Type(Kind::kDouble); }
  static Type String() { return Type(Kind::kString); }
  static Type Bytes() { return Type(Kind::kBytes); }
  static Type Timestamp() { return Type(Kind::kTimestamp); }
  static Type Duration() { return Type(Kind::kDuration); }
  static Type List(Type item);
  static Type Map(Type key, Type value);
  static Type Optional(Type value);
  // Objects are of one type if they have one name. The fields are given by their names in JSON.
  static Type Object(std::string name, const std::map<std::string, Type>& fields);
  // The same, with the fields given as expressions spell them.
  static Type Record(std::string name, Fields fields);
  static Type Opaque(std::string name);
  static Type TypeOf(Type type);
  static Type Parameter(std::string name);

  Type With(Traits traits) const;

  Kind kind() const { return kind_; }
  // Without its parameters: "int", "list", "kubernetes.Quantity".
  std::string_view name() const;
  // A list's item, a map's key and value, what an optional holds, or the type that a kType names.
  std::span<const Type> parameters() const;
  const Fields& fields() const;
  // Null if there is none. A reserved word also finds its field as it stands: "namespace".
  const Field* FindField(std::string_view spelling) const;
  const Traits& traits() const;

  // "map(string, list(int))".
  std::string ToString() const;

  // Traits do not count.
  friend bool operator==(const Type& a, const Type& b);

 private:
  struct Details;
  Type(Kind kind, Details details);

  Kind kind_ = Kind::kDyn;
  std::shared_ptr<const Details> details_;
};

struct Type::Field {
  std::string json_name;
  Type type;
};

// How an expression spells a field: "max-age" is "max__dash__age", and "namespace" is
// "__namespace__". Nothing for a name that no expression can reach, such as "a b".
std::optional<std::string> EscapeFieldName(std::string_view json_name);

}  // namespace keelson::cel
