// SPDX-License-Identifier: Apache-2.0
#include <cmath>
#include <cstdint>
#include <utility>

#include "base/json_stream.h"
#include "base/members.h"
#include "base/strings.h"
#include "base/value_count.h"
#include "base/yaml_scalar.h"
#include "base/yaml_syntax.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"

namespace keelson {
namespace {

// What aliases may add to one input. A node counts as its text and kNodeCost.
constexpr std::size_t kMaxAliasMebibytes = 16;
constexpr std::size_t kNodeCost = 32;

// Turns the nodes of each document into a value.
class YamlComposer {
 public:
  explicit YamlComposer(const ParseOptions& options) : options_(options) {}

  absl::StatusOr<Value> ComposeDocument(std::span<const YamlNode> nodes) {
    nodes_ = nodes;
    return Compose(0, {});
  }

 private:
  using Members = std::vector<Value::Map::Member>;

  // Where a node ends up in the result.
  struct Place {
    const Place* parent = nullptr;
    const std::string* key = nullptr;  // Null for an item of a sequence.
    std::size_t item = 0;
    int depth = 0;
    bool copied = false;  // Whether an alias led here.

    Place Member(const std::string& name) const { return {this, &name, 0, depth + 1, copied}; }
    Place Item(std::size_t index) const { return {this, nullptr, index, depth + 1, copied}; }

    std::string Path() const {
      if (parent == nullptr) return "";
      std::string path = parent->Path();
      if (key != nullptr) {
        AppendPathKey(path, *key);
      } else {
        AppendPathIndex(path, item);
      }
      return path;
    }
  };

  // Follows an alias, and enforces the limits on the node that is reached.
  absl::Status Enter(std::size_t& index, Place& place) {
    const std::size_t line = nodes_[index].line;
    if (nodes_[index].type == YamlNode::Type::kAlias) {
      index = nodes_[index].target;
      place.copied = true;
    }
    const YamlNode& node = nodes_[index];
    if (place.copied) copied_size_ += kNodeCost + node.text.size();
    if (copied_size_ > kMaxAliasMebibytes << 20) {
      return YamlError(line, Cat("aliases expand to more than ", kMaxAliasMebibytes, " MiB"));
    }
    if (node.type != YamlNode::Type::kScalar && place.depth >= kMaxNestingDepth) {
      return YamlTooDeepError(line);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Value> Compose(std::size_t index, Place place) {
    KEELSON_RETURN_IF_ERROR(Enter(index, place));
    if (nodes_[index].type == YamlNode::Type::kScalar) return ComposeScalar(nodes_[index]);
    if (nodes_[index].type == YamlNode::Type::kSequence) return ComposeSequence(index, place);
    Members members;
    KEELSON_RETURN_IF_ERROR(AddMembers(index, place, members));
    ReportDuplicates(members, options_, [&place] { return place.Path(); });
    return Value(Value::Map(std::move(members)));
  }

  static absl::StatusOr<Value> Resolve(const YamlNode& node) {
    if (node.tag.empty()) return node.plain ? ResolvePlainScalar(node.text) : Value(node.text);
    absl::StatusOr<Value> value = ResolveTaggedScalar(node.text, node.tag);
    if (!value.ok()) return YamlError(node.line, ToStd(value.status().message()));
    return value;
  }

  static absl::StatusOr<Value> ComposeScalar(const YamlNode& node) {
    absl::StatusOr<Value> value = Resolve(node);
    if (!value.ok() || value->type() != Value::Type::kDouble) return value;
    if (!std::isfinite(value->as_double())) {
      return YamlError(node.line, Cat(node.text, " is not a number that JSON can hold"));
    }
    // Kubernetes reads YAML by way of JSON text, where 1.0 and 1e3 become integers.
    return ParseJsonNumber(ToJson(*value));
  }

  absl::StatusOr<Value> ComposeSequence(std::size_t index, const Place& place) {
    Value::Array items;
    for (std::size_t child = index + 1; child < nodes_[index].end; child = nodes_[child].end) {
      KEELSON_ASSIGN_OR_RETURN(Value item, Compose(child, place.Item(items.size())));
      items.push_back(std::move(item));
    }
    return Value(std::move(items));
  }

  absl::StatusOr<std::string> ComposeKey(std::size_t index, Place place) {
    KEELSON_RETURN_IF_ERROR(Enter(index, place));
    if (const YamlNode& node = nodes_[index]; node.type == YamlNode::Type::kScalar) {
      KEELSON_ASSIGN_OR_RETURN(const Value key, Resolve(node));
      if (!key.is_null()) return ScalarAsKey(key);
    }
    return YamlError(nodes_[index].line, "a key must be a string, a number or a boolean");
  }

  static bool IsMergeKey(const YamlNode& node) {
    if (node.text != "<<") return false;
    return node.tag.empty() ? node.plain : node.tag == "tag:yaml.org,2002:merge";
  }

  // In order of the text, merged members too: Kubernetes lets a merge overwrite an earlier key.
  absl::Status AddMembers(std::size_t index, const Place& place, Members& members) {
    for (std::size_t key = index + 1; key < nodes_[index].end; key = nodes_[nodes_[key].end].end) {
      if (IsMergeKey(nodes_[key])) {
        KEELSON_RETURN_IF_ERROR(Merge(nodes_[key].end, place, members));
        continue;
      }
      KEELSON_ASSIGN_OR_RETURN(std::string name, ComposeKey(key, place));
      KEELSON_ASSIGN_OR_RETURN(Value value, Compose(nodes_[key].end, place.Member(name)));
      members.emplace_back(std::move(name), std::move(value));
    }
    return absl::OkStatus();
  }

  absl::Status Merge(std::size_t index, const Place& place, Members& members) {
    if (nodes_[index].type != YamlNode::Type::kSequence) return MergeOne(index, place, members);
    if (place.copied) copied_size_ += kNodeCost;
    std::vector<std::size_t> sources;
    for (std::size_t child = index + 1; child < nodes_[index].end; child = nodes_[child].end) {
      sources.push_back(child);
    }
    // Backwards, since the first of a list wins.
    for (; !sources.empty(); sources.pop_back()) {
      KEELSON_RETURN_IF_ERROR(MergeOne(sources.back(), place, members));
    }
    return absl::OkStatus();
  }

  absl::Status MergeOne(std::size_t index, Place place, Members& members) {
    const std::size_t line = nodes_[index].line;
    ++place.depth;  // A chain of merges uses the stack as nesting does.
    KEELSON_RETURN_IF_ERROR(Enter(index, place));
    if (nodes_[index].type != YamlNode::Type::kMapping) {
      return YamlError(line, "a merge needs a map or a list of maps");
    }
    return AddMembers(index, place, members);
  }

  ParseOptions options_;
  std::span<const YamlNode> nodes_;
  std::size_t copied_size_ = 0;
};

absl::StatusOr<std::vector<Value>> ComposeYaml(std::string_view text, const ParseOptions& options,
                                               std::size_t max_values = SIZE_MAX) {
  std::vector<Value> documents;
  YamlComposer composer(options);
  KEELSON_RETURN_IF_ERROR(ReadYamlSyntax(text, max_values, [&](std::span<const YamlNode> nodes) {
    KEELSON_ASSIGN_OR_RETURN(Value document, composer.ComposeDocument(nodes));
    if (!document.is_null()) documents.push_back(std::move(document));
    return absl::OkStatus();
  }));
  return documents;
}

}  // namespace

absl::StatusOr<std::vector<Value>> ParseYamlDocuments(std::string_view text,
                                                      const ParseOptions& options) {
  return ComposeYaml(text, options);
}

std::size_t CountYamlValues(std::string_view text, std::size_t most) {
  const absl::StatusOr<std::vector<Value>> documents = ComposeYaml(text, {}, most);
  if (!documents.ok()) return absl::IsResourceExhausted(documents.status()) ? most + 1 : 0;
  std::size_t count = 0;
  for (const Value& document : *documents) count += CountValues(document);
  return count;
}

absl::StatusOr<Value> ParseYaml(std::string_view text, const ParseOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(std::vector<Value> documents, ParseYamlDocuments(text, options));
  if (documents.size() > 1) {
    return absl::InvalidArgumentError(Cat("expected one document but found ", documents.size()));
  }
  return documents.empty() ? Value() : std::move(documents.front());
}

}  // namespace keelson
