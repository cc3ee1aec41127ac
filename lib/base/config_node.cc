// SPDX-License-Identifier: Apache-2.0
#include "base/config_node.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"

namespace keelson {
namespace {

std::string ListChoices(std::initializer_list<std::string_view> choices) {
  std::string text;
  for (const std::string_view choice : choices) Append(text, text.empty() ? "" : ", ", choice);
  return text;
}

}  // namespace

absl::StatusOr<Value> ConfigNode::Parse(std::string_view text) {
  std::vector<std::string> duplicates;
  KEELSON_ASSIGN_OR_RETURN(Value root, ParseYaml(text, {.duplicates = &duplicates}));
  if (duplicates.empty()) return root;
  return absl::InvalidArgumentError(Cat(Quote(duplicates.front()), " is given twice"));
}

ConfigNode ConfigNode::Child(const Value& value, std::string path) const {
  ConfigNode child(value, *fault_);
  child.path_ = std::move(path);
  return child;
}

ConfigNode ConfigNode::operator[](std::string_view key) const {
  return Child((*value_)[key], Cat(path_, path_.empty() ? "" : ".", key));
}

std::vector<ConfigNode> ConfigNode::Items() const {
  Expect(Value::Type::kArray);
  std::vector<ConfigNode> items;
  for (const Value& item : value_->as_array()) {
    items.push_back(Child(item, Cat(path_, "[", items.size(), "]")));
  }
  return items;
}

std::string ConfigNode::Text() const {
  Expect(Value::Type::kString);
  return value_->as_string();
}

std::vector<std::string> ConfigNode::Texts() const {
  std::vector<std::string> texts;
  for (const ConfigNode& item : Items()) texts.push_back(item.Text());
  return texts;
}

bool ConfigNode::Flag() const {
  Expect(Value::Type::kBool);
  return value_->as_bool();
}

std::vector<std::string> ConfigNode::Keys(std::initializer_list<std::string_view> known) const {
  Expect(Value::Type::kMap);
  std::vector<std::string> keys;
  for (const auto& [key, value] : value_->as_map()) {
    keys.push_back(key);
    if (std::ranges::count(known, key) > 0) continue;
    Refuse(Cat("unknown field ", Quote(Abbreviate(key, 24)), "; there are ", ListChoices(known)));
  }
  return keys;
}

std::size_t ConfigNode::OneOf(std::initializer_list<std::string_view> choices) const {
  const auto* const found = std::ranges::find(choices, Text());
  if (found != choices.end()) return found - choices.begin();
  Refuse(Cat(choices.size() == 1 ? "must be " : "must be one of ", ListChoices(choices)));
  return 0;
}

void ConfigNode::Refuse(std::string_view why) const {
  fault_->Update(absl::InvalidArgumentError(Cat(path_, path_.empty() ? "" : ": ", why)));
}

void ConfigNode::Expect(Value::Type type) const {
  if (absent() || value_->type() == type) return;
  Refuse(Cat("must be of type ", TypeName(type), ", not ", TypeName(value_->type())));
}

}  // namespace keelson
