// SPDX-License-Identifier: Apache-2.0
#include "runtime/definition/paths.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::runtime {
namespace {

// Follows a JSONPath through a schema, for as long as it leads to one place there.
class ColumnPathWalk {
 public:
  ColumnPathWalk(std::string_view path, const Schema& root) : rest_(path), at_(&root) {}

  // Why the path is wrong, or nothing.
  std::string_view Run() {
    while (!rest_.empty()) {
      if (!(rest_[0] == '[' ? TakeBracket() : TakeField())) return "is malformed";
      if (at_ == nullptr) return "is no field";
    }
    return "";
  }

  const Schema& end() const { return *at_; }

 private:
  void Enter(const std::string& name) {
    if (at_->type == Schema::Type::kAny) return;
    const auto found = at_->properties.find(name);
    at_ = found != at_->properties.end() ? found->second.schema : at_->additional;
  }

  bool TakeField() {
    if (rest_[0] != '.') return false;
    std::string name;
    for (rest_.remove_prefix(1); !rest_.empty() && rest_[0] != '.' && rest_[0] != '[';) {
      if (rest_[0] == '\\' && rest_.size() > 1) rest_.remove_prefix(1);
      name += rest_[0];
      rest_.remove_prefix(1);
    }
    if (name == "*" || (name.empty() && rest_.starts_with('.'))) {
      at_ = &anything_;
    } else if (!name.empty()) {
      Enter(name);
    }
    return !name.empty() || !rest_.empty();
  }

  bool TakeBracket() {
    const std::size_t end = EndOfBracket();
    if (end == std::string_view::npos || end == 1) return false;
    const std::string_view inside = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    if (inside.size() > 1 && inside[0] == '\'' && inside.find('\'', 1) == inside.size() - 1) {
      Enter(std::string(inside.substr(1, inside.size() - 2)));
    } else if (at_->type == Schema::Type::kArray) {
      at_ = at_->items;
    } else {
      const bool has_members =
          at_->type == Schema::Type::kObject || at_->type == Schema::Type::kAny;
      at_ = has_members ? &anything_ : nullptr;
    }
    return true;
  }

  std::size_t EndOfBracket() const {
    int depth = 0;
    for (std::size_t i = 0; i < rest_.size(); ++i) {
      if (rest_[i] == '\'' || rest_[i] == '"') i = rest_.find(rest_[i], i + 1);
      if (i == std::string_view::npos) break;
      if (rest_[i] == '[') ++depth;
      if (rest_[i] == ']' && --depth == 0) return i;
    }
    return std::string_view::npos;
  }

  const Schema anything_{};
  std::string_view rest_;
  const Schema* at_;
};

std::string_view ColumnTypeOf(const std::string& path, const Schema& field) {
  if (path.find_first_of("[*\\") != std::string::npos) return "string";
  if (field.type == Schema::Type::kInteger) return "integer";
  if (field.type == Schema::Type::kNumber) return "number";
  if (field.type == Schema::Type::kBoolean) return "boolean";
  return field.format == "date-time" ? "date" : "string";
}

bool IsAmongWords(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// The type of the field at a path of plain names; empty if it has none or there is no such field.
std::string TypeAtPath(const Value& root, const std::string& path) {
  const Value* node = &root;
  for (const absl::string_view name : absl::StrSplit(absl::string_view(path).substr(1), '.')) {
    const Value* property = (*node)["properties"].Find(ToStd(name));
    node = property != nullptr ? property : node->Find("additionalProperties");
    if (node == nullptr || name.empty() || name.find_first_of("[]") != name.npos) return "";
  }
  return (*node)["type"].as_string();
}

}  // namespace

std::string WithLeadingDot(const std::string& path) {
  return path.starts_with('.') ? path : "." + path;
}

absl::StatusOr<Value> DescribeColumn(const PrinterColumn& column, const Schema& root,
                                     bool checked) {
  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(Cat("the column ", Quote(column.name), why));
  };
  if (column.name.empty()) return refuse(" needs a name");
  if (!IsAmongWords(column.type, {"", "integer", "number", "string", "boolean", "date"})) {
    return refuse(" needs one of the types integer, number, string, boolean and date");
  }
  const std::string path = WithLeadingDot(column.path);
  ColumnPathWalk walk(path, root);
  if (const std::string_view why = walk.Run(); !why.empty() && (checked || column.type.empty())) {
    return refuse(Cat(" shows ", Quote(column.path), ", which ", why));
  }
  Value entry = Value::Map{{"name", column.name}, {"jsonPath", path}, {"type", column.type}};
  if (column.type.empty()) entry.Ensure("type") = ColumnTypeOf(path, walk.end());
  if (!column.description.empty()) entry.Ensure("description") = column.description;
  if (column.priority != 0) entry.Ensure("priority") = column.priority;
  return entry;
}

absl::StatusOr<Value> DescribeSelectable(const std::string& path, const Value& structural) {
  if (!IsAmongWords(TypeAtPath(structural, WithLeadingDot(path)),
                    {"string", "integer", "boolean"})) {
    return absl::InvalidArgumentError(
        Cat("the selectable field ", Quote(path),
            " is no string, integer or boolean outside of lists and the metadata"));
  }
  return Value::Map{{"jsonPath", WithLeadingDot(path)}};
}

absl::StatusOr<Value> DescribeScale(const api::KindOptions::Scale& scale, const Value& structural) {
  Value result;
  const auto add = [&](const char* key, const std::string& given, std::string_view type,
                       std::initializer_list<std::string_view> parts) {
    const std::string path = WithLeadingDot(given);
    result.Ensure(key) = path;
    if (TypeAtPath(structural, path) == type &&
        IsAmongWords(path.substr(0, path.find('.', 1)), parts) && !IsAmongWords(path, parts)) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(Cat("`scale` names ", Quote(given), ", which is no ", type,
                                          " under ",
                                          parts.size() == 1 ? *parts.begin() : ".spec or .status"));
  };
  KEELSON_RETURN_IF_ERROR(add("specReplicasPath", scale.spec(), "integer", {".spec"}));
  KEELSON_RETURN_IF_ERROR(add("statusReplicasPath", scale.status(), "integer", {".status"}));
  if (scale.has_selector()) {
    KEELSON_RETURN_IF_ERROR(
        add("labelSelectorPath", scale.selector(), "string", {".spec", ".status"}));
  }
  return result;
}

absl::Status AddStatusSubresource(const Descriptor& kind, Value& version) {
  const Value& root = version["schema"]["openAPIV3Schema"];
  if (root["properties"].Find("status") == nullptr) {
    return absl::InvalidArgumentError(Cat(kind.name(), " has no status to be a subresource"));
  }
  if (root.Find("allOf") != nullptr || root.Find("x-kubernetes-map-type") != nullptr) {
    return absl::InvalidArgumentError(
        "a kind with the status subresource cannot be atomic or have a oneof of its own; move that "
        "into its spec");
  }
  version.Ensure("subresources").Ensure("status") = Value::Map();
  return absl::OkStatus();
}

}  // namespace keelson::runtime
