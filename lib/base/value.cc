// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/value.h"

#include <algorithm>
#include <array>
#include <ostream>

#include "base/members.h"
#include "keelson/base/json.h"

namespace keelson {
namespace {

// Never destroyed, so that it can be read while the process exits.
template <typename T>
const T& Zero() {
  static const T* const kZero = new T();
  return *kZero;
}

template <typename T, typename Variant>
const T& GetOrZero(const Variant& data) {
  const T* held = std::get_if<T>(&data);
  return held != nullptr ? *held : Zero<T>();
}

template <typename Members>
auto FirstNotBefore(Members& members, std::string_view key) {
  return std::partition_point(members.begin(), members.end(),
                              [key](const auto& member) { return member.first < key; });
}

// Converting the integer to a double would lose its low bits.
bool IsSameNumber(std::int64_t integer, double number) {
  return number == static_cast<double>(integer) && number < 0x1p63 &&
         static_cast<std::int64_t>(number) == integer;
}

}  // namespace

Value::Map::Map() = default;

Value::Map::Map(std::initializer_list<Member> members) : Map(std::vector<Member>(members)) {}

Value::Map::Map(std::vector<Member> members) : members_(std::move(members)) {
  SortMembers(members_);
  // Backwards, so that the last of each run stays.
  const auto kept =
      std::unique(members_.rbegin(), members_.rend(),
                  [](const Member& a, const Member& b) { return a.first == b.first; });
  members_.erase(members_.begin(), kept.base());
}

const Value* Value::Map::Find(std::string_view key) const {
  const auto found = FirstNotBefore(members_, key);
  return found != members_.end() && found->first == key ? &found->second : nullptr;
}

Value* Value::Map::Find(std::string_view key) {
  return const_cast<Value*>(std::as_const(*this).Find(key));
}

Value& Value::Map::operator[](std::string_view key) {
  const auto found = FirstNotBefore(members_, key);
  if (found != members_.end() && found->first == key) return found->second;
  return members_.emplace(found, std::string(key), Value())->second;
}

bool Value::Map::Erase(std::string_view key) {
  const auto found = FirstNotBefore(members_, key);
  if (found == members_.end() || found->first != key) return false;
  members_.erase(found);
  return true;
}

std::vector<Value::Map::Member> Value::Map::TakeMembers() { return std::exchange(members_, {}); }

bool Value::Map::empty() const { return members_.empty(); }
std::size_t Value::Map::size() const { return members_.size(); }
auto Value::Map::begin() const -> std::vector<Member>::const_iterator { return members_.begin(); }
auto Value::Map::end() const -> std::vector<Member>::const_iterator { return members_.end(); }
auto Value::Map::begin() -> std::vector<Member>::iterator { return members_.begin(); }
auto Value::Map::end() -> std::vector<Member>::iterator { return members_.end(); }

bool operator==(const Value::Map& a, const Value::Map& b) { return a.members_ == b.members_; }

Value::Value() noexcept = default;
Value::Value(std::nullptr_t) noexcept {}
Value::Value(double number) : data_(number) {}
Value::Value(const char* text) : Value(std::string_view(text)) {}
Value::Value(std::string_view text) : data_(std::in_place_type<std::string>, text) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(Array items) : data_(std::move(items)) {}
Value::Value(Map members) : data_(std::move(members)) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value::~Value() = default;

Value& Value::operator=(const Value& other) {
  if (this != &other) *this = Value(other);
  return *this;
}

Value& Value::operator=(Value&& other) noexcept {
  auto detached = std::move(other.data_);
  data_ = std::move(detached);
  return *this;
}

bool Value::as_bool() const { return is_bool() && std::get<bool>(data_); }
std::int64_t Value::as_int() const { return is_int() ? std::get<std::int64_t>(data_) : 0; }

double Value::as_double() const {
  return type() == Type::kDouble ? std::get<double>(data_) : static_cast<double>(as_int());
}

const std::string& Value::as_string() const { return GetOrZero<std::string>(data_); }
const Value::Array& Value::as_array() const { return GetOrZero<Array>(data_); }
const Value::Map& Value::as_map() const { return GetOrZero<Map>(data_); }

Value::Array& Value::mutable_array() {
  if (!is_array()) data_ = Array();
  return std::get<Array>(data_);
}

Value::Map& Value::mutable_map() {
  if (!is_map()) data_ = Map();
  return std::get<Map>(data_);
}

const Value& Value::operator[](std::string_view key) const {
  const Value* member = Find(key);
  return member != nullptr ? *member : Zero<Value>();
}

const Value* Value::Find(std::string_view key) const { return as_map().Find(key); }
Value* Value::Find(std::string_view key) { return is_map() ? mutable_map().Find(key) : nullptr; }
Value& Value::Ensure(std::string_view key) { return mutable_map()[key]; }

bool operator==(const Value& a, const Value& b) {
  if (a.type() == b.type()) return a.data_ == b.data_;
  if (!a.is_number() || !b.is_number()) return false;
  return a.is_int() ? IsSameNumber(a.as_int(), b.as_double())
                    : IsSameNumber(b.as_int(), a.as_double());
}

std::ostream& operator<<(std::ostream& out, const Value& value) { return out << ToJson(value); }

std::string_view TypeName(Value::Type type) {
  constexpr std::array<std::string_view, 7> kNames = {"null",   "boolean", "integer", "number",
                                                      "string", "array",   "object"};
  return kNames[static_cast<std::size_t>(type)];
}

}  // namespace keelson
