// SPDX-License-Identifier: Apache-2.0
#include "base/yaml_syntax.h"

#include <yaml.h>

#include <new>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/strings.h"
#include "base/yaml_input.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"

namespace keelson {
namespace {

// libyaml copies a %TAG directive's text for each use.
constexpr std::size_t kMaxTagSize = 256;

std::string_view YamlText(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

class YamlSyntaxReader {
 public:
  YamlSyntaxReader(std::string_view text, std::size_t max_values)
      : input_(text, parser_), values_left_(max_values) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input(&parser_, YamlInput::Read, &input_);
  }
  YamlSyntaxReader(const YamlSyntaxReader&) = delete;
  YamlSyntaxReader& operator=(const YamlSyntaxReader&) = delete;
  ~YamlSyntaxReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  absl::Status Read(const std::function<absl::Status(std::span<const YamlNode>)>& visit) {
    while (event_.type != YAML_STREAM_END_EVENT) {
      yaml_event_delete(&event_);
      if (yaml_parser_parse(&parser_, &event_) == 0) return SyntaxError();
      if (input_.too_many_tags()) return TooManyTagsError();
      if (event_.type == YAML_DOCUMENT_END_EVENT) {
        KEELSON_RETURN_IF_ERROR(visit(nodes_));
        nodes_.clear();
        anchors_.clear();
      } else {
        KEELSON_RETURN_IF_ERROR(RecordEvent());
      }
    }
    return absl::OkStatus();
  }

 private:
  struct OpenNode {
    std::size_t index;
    bool is_mapping;
    std::size_t children = 0;

    // Counts a child, and returns whether it is a key.
    bool TakeKey() { return children++ % 2 == 0 && is_mapping; }
  };

  std::size_t line() const { return event_.start_mark.line + 1; }

  absl::Status RecordEvent() {
    switch (event_.type) {
      case YAML_SCALAR_EVENT:
        return AddScalar();
      case YAML_ALIAS_EVENT:
        return AddAlias(YamlText(event_.data.alias.anchor));
      case YAML_SEQUENCE_START_EVENT:
        return Open(YamlNode::Type::kSequence, event_.data.sequence_start.anchor,
                    event_.data.sequence_start.tag);
      case YAML_MAPPING_START_EVENT:
        return Open(YamlNode::Type::kMapping, event_.data.mapping_start.anchor,
                    event_.data.mapping_start.tag);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        Close();
        return absl::OkStatus();
      default:
        return absl::OkStatus();
    }
  }

  absl::Status Open(YamlNode::Type type, const yaml_char_t* anchor, const yaml_char_t* tag) {
    const bool nests = type == YamlNode::Type::kSequence || type == YamlNode::Type::kMapping;
    if (nests && std::ssize(open_) >= kMaxNestingDepth) return YamlTooDeepError(line());
    if (YamlText(tag).size() > kMaxTagSize) {
      return YamlError(line(), Cat("a tag is longer than ", kMaxTagSize, " bytes"));
    }
    const bool is_key = !open_.empty() && open_.back().TakeKey();
    if (!is_key && values_left_-- == 0) return absl::ResourceExhaustedError("too many values");
    if (anchor != nullptr) anchors_[std::string(YamlText(anchor))] = nodes_.size();
    open_.push_back({nodes_.size(), type == YamlNode::Type::kMapping});
    nodes_.push_back({.type = type, .line = line(), .tag = std::string(YamlText(tag))});
    return absl::OkStatus();
  }

  YamlNode& Close() {
    YamlNode& node = nodes_[open_.back().index];
    open_.pop_back();
    node.end = nodes_.size();
    return node;
  }

  absl::Status AddScalar() {
    const auto& scalar = event_.data.scalar;
    KEELSON_RETURN_IF_ERROR(Open(YamlNode::Type::kScalar, scalar.anchor, scalar.tag));
    YamlNode& node = Close();
    node.plain = scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
    input_.Unmark(node.text);
    return absl::OkStatus();
  }

  absl::Status AddAlias(std::string_view name) {
    const auto anchor = anchors_.find(ToAbsl(name));
    if (anchor == anchors_.end()) {
      return YamlError(line(), Cat("unknown anchor ", Quote(Abbreviate(name))));
    }
    if (nodes_[anchor->second].end == 0) {
      return YamlError(line(), Cat("anchor ", Quote(Abbreviate(name)), " contains itself"));
    }
    KEELSON_RETURN_IF_ERROR(Open(YamlNode::Type::kAlias, nullptr, nullptr));
    Close().target = anchor->second;
    return absl::OkStatus();
  }

  absl::Status TooManyTagsError() const {
    return YamlError(parser_.mark.line + 1,
                     Cat("more than ", YamlInput::kMaxTagDirectives, " %TAG directives"));
  }

  absl::Status SyntaxError() const {
    std::string why = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (input_.too_many_tags()) return TooManyTagsError();
    if (parser_.error == YAML_READER_ERROR) {
      return YamlError(input_.LineAt(parser_.problem_offset), why);
    }
    if (parser_.context != nullptr) {
      Append(why, " ", parser_.context, " from line ", parser_.context_mark.line + 1);
    }
    return YamlError(parser_.problem_mark.line + 1, why);
  }

  yaml_parser_t parser_{};
  YamlInput input_;
  std::size_t values_left_;
  yaml_event_t event_{};
  std::vector<YamlNode> nodes_;
  std::vector<OpenNode> open_;
  absl::flat_hash_map<std::string, std::size_t> anchors_;
};

}  // namespace

absl::Status ReadYamlSyntax(std::string_view text, std::size_t max_values,
                            const std::function<absl::Status(std::span<const YamlNode>)>& visit) {
  return YamlSyntaxReader(text, max_values).Read(visit);
}

absl::Status YamlError(std::size_t line, std::string_view why) {
  return absl::InvalidArgumentError(Cat("invalid YAML at line ", line, ": ", why));
}

absl::Status YamlTooDeepError(std::size_t line) {
  return YamlError(line, Cat("nested deeper than ", kMaxNestingDepth, " levels"));
}

}  // namespace keelson
