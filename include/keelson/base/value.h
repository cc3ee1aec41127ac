// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace keelson {

// A JSON value, with exact 64-bit integers. Copies are deep.
//
// Reading never fails: an accessor of the wrong type gives that type's zero value, and a missing
// member reads as null, so `pod["spec"]["nodeName"].as_string()` is always safe.
class Value {
 public:
  enum class Type { kNull, kBool, kInt, kDouble, kString, kArray, kMap };
  using Array = std::vector<Value>;

  // A JSON object: unique keys in byte order, held in a vector. An insertion or removal takes
  // linear time, except at the end, and invalidates references to members.
  class Map {
   public:
    using Member = std::pair<std::string, Value>;

    Map();
    // Of members with one key, the last stays.
    Map(std::initializer_list<Member> members);
    explicit Map(std::vector<Member> members);

    // Null when absent.
    const Value* Find(std::string_view key) const;
    Value* Find(std::string_view key);
    // Adds a null member when absent.
    Value& operator[](std::string_view key);
    // Returns whether the key was there.
    bool Erase(std::string_view key);
    // Leaves the map empty. For changing many members at once.
    std::vector<Member> TakeMembers();

    bool empty() const;
    std::size_t size() const;
    std::vector<Member>::const_iterator begin() const;
    std::vector<Member>::const_iterator end() const;
    // Do not change a key through these.
    std::vector<Member>::iterator begin();
    std::vector<Member>::iterator end();

    friend bool operator==(const Map& a, const Map& b);

   private:
    std::vector<Member> members_;
  };

  Value() noexcept;
  Value(std::nullptr_t) noexcept;
  template <std::integral T>
  Value(T number) : Value() {
    if constexpr (std::same_as<T, bool>) {
      data_.emplace<bool>(number);
    } else {
      data_.emplace<std::int64_t>(static_cast<std::int64_t>(number));
    }
  }
  Value(double number);
  Value(const char* text);
  Value(std::string_view text);
  Value(std::string text);
  Value(Array items);
  Value(Map members);

  Value(const Value& other);
  Value(Value&& other) noexcept;
  // `other` may be a part of this value.
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  Type type() const { return static_cast<Type>(data_.index()); }
  bool is_null() const { return type() == Type::kNull; }
  bool is_bool() const { return type() == Type::kBool; }
  bool is_int() const { return type() == Type::kInt; }
  bool is_number() const { return is_int() || type() == Type::kDouble; }
  bool is_string() const { return type() == Type::kString; }
  bool is_array() const { return type() == Type::kArray; }
  bool is_map() const { return type() == Type::kMap; }

  bool as_bool() const;
  std::int64_t as_int() const;
  double as_double() const;  // Of an integer too.
  const std::string& as_string() const;
  const Array& as_array() const;
  const Map& as_map() const;

  // These first replace a value of another type with an empty array or map.
  Array& mutable_array();
  Map& mutable_map();

  // The member, or a null value. Never adds one.
  const Value& operator[](std::string_view key) const;
  // Null when absent, or when this is no map.
  const Value* Find(std::string_view key) const;
  Value* Find(std::string_view key);
  // The member, added when absent: `pod.Ensure("spec").Ensure("nodeName") = "n1"`.
  Value& Ensure(std::string_view key);

  // Numbers compare by value: 1 equals 1.0.
  friend bool operator==(const Value& a, const Value& b);
  // Writes compact JSON.
  friend std::ostream& operator<<(std::ostream& out, const Value& value);

 private:
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Map> data_;
};

// "null", "boolean", "integer", "number", "string", "array" or "object".
std::string_view TypeName(Value::Type type);

}  // namespace keelson
