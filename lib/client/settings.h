// SPDX-License-Identifier: Apache-2.0
//
// Reading documents that hold secrets: errors name a place, and never repeat what is there.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"

namespace keelson {

// JSON, or else YAML.
absl::StatusOr<Value> ParseSecretDocument(std::string_view text);

// The members of a map, by type. One that is absent or null reads as empty. So does one of the
// wrong type, and the first such fault is left in `status`. Both arguments must outlive this.
class Settings {
 public:
  Settings(const Value& map, absl::Status& status) : Settings(map, status, "") {}

  bool Has(std::string_view key) const { return !map_[key].is_null(); }
  const Value& Any(std::string_view key) const { return map_[key]; }
  const std::string& Text(std::string_view key) const;
  bool Flag(std::string_view key) const;
  std::vector<std::string> Texts(std::string_view key) const;
  Settings Section(std::string_view key) const;
  std::vector<Settings> Sections(std::string_view key) const;
  const Value::Map& members() const { return map_.as_map(); }

  // Records a fault of the caller's finding, as "KEY WHY".
  void Refuse(std::string_view key, std::string_view why) const;

 private:
  Settings(const Value& map, absl::Status& status, std::string path);

  std::string PathOf(std::string_view key) const;
  const Value& Expect(const Value& value, Value::Type type, std::string_view path) const;

  const Value& map_;
  absl::Status& status_;
  std::string path_;
};

}  // namespace keelson
