// SPDX-License-Identifier: Apache-2.0
#include "client/settings.h"

#include "base/strings.h"
#include "keelson/base/yaml.h"

namespace keelson {

absl::StatusOr<Value> ParseSecretDocument(std::string_view text) {
  absl::StatusOr<Value> document = ParseYaml(text);
  if (document.ok()) return document;
  std::string why(document.status().message());
  if (const std::size_t first = why.find('"'); first != why.rfind('"')) {
    why.replace(first, why.rfind('"') - first + 1, "(text withheld)");
  }
  return absl::InvalidArgumentError(why);
}

Settings::Settings(const Value& map, absl::Status& status, std::string path)
    : map_(map), status_(status), path_(std::move(path)) {
  Expect(map_, Value::Type::kMap, path_.empty() ? "the top level" : path_);
}

const std::string& Settings::Text(std::string_view key) const {
  return Expect(map_[key], Value::Type::kString, PathOf(key)).as_string();
}

bool Settings::Flag(std::string_view key) const {
  return Expect(map_[key], Value::Type::kBool, PathOf(key)).as_bool();
}

std::vector<std::string> Settings::Texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (const Value& item : Expect(map_[key], Value::Type::kArray, PathOf(key)).as_array()) {
    const std::string path = Cat(PathOf(key), "[", texts.size(), "]");
    texts.push_back(Expect(item, Value::Type::kString, path).as_string());
  }
  return texts;
}

Settings Settings::Section(std::string_view key) const { return {map_[key], status_, PathOf(key)}; }

std::vector<Settings> Settings::Sections(std::string_view key) const {
  std::vector<Settings> sections;
  for (const Value& item : Expect(map_[key], Value::Type::kArray, PathOf(key)).as_array()) {
    sections.push_back({item, status_, Cat(PathOf(key), "[", sections.size(), "]")});
  }
  return sections;
}

void Settings::Refuse(std::string_view key, std::string_view why) const {
  status_.Update(absl::InvalidArgumentError(Cat(PathOf(key), " ", why)));
}

std::string Settings::PathOf(std::string_view key) const {
  return Cat(path_, path_.empty() ? "" : ".", key);
}

const Value& Settings::Expect(const Value& value, Value::Type type, std::string_view path) const {
  if (status_.ok() && !value.is_null() && value.type() != type) {
    const bool unquoted = type == Value::Type::kString && (value.is_number() || value.is_bool());
    status_ = absl::InvalidArgumentError(Cat(path, " must be of type ", TypeName(type), ", not ",
                                             TypeName(value.type()),
                                             unquoted ? ": put it in quotes" : ""));
  }
  return value;
}

}  // namespace keelson
