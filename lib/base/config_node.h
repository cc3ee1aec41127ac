// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"

namespace keelson {

// Reads a configuration file strictly, where a slip of the pen would weaken it unseen. A node is a
// place in the document. What is absent reads as empty, and the first fault is kept, with its path
// and none of the file's values.
class ConfigNode {
 public:
  // The one document of YAML or JSON. InvalidArgument: it is malformed, or has a key twice.
  static absl::StatusOr<Value> Parse(std::string_view text);

  // Both must outlive it and its children.
  ConfigNode(const Value& root, absl::Status& fault) : value_(&root), fault_(&fault) {}

  bool absent() const { return value_->is_null(); }
  ConfigNode operator[](std::string_view key) const;
  std::vector<ConfigNode> Items() const;
  std::string Text() const;
  std::vector<std::string> Texts() const;
  bool Flag() const;

  // Returns the keys that it has, all of which must be among these.
  std::vector<std::string> Keys(std::initializer_list<std::string_view> known) const;
  // Returns the place of its text among these, or 0 after a fault.
  std::size_t OneOf(std::initializer_list<std::string_view> choices) const;
  void Refuse(std::string_view why) const;

 private:
  ConfigNode Child(const Value& value, std::string path) const;
  void Expect(Value::Type type) const;

  const Value* value_;
  absl::Status* fault_;
  std::string path_;
};

}  // namespace keelson
