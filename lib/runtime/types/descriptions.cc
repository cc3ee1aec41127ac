// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/descriptions.h"

#include <map>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "google/protobuf/descriptor.pb.h"
#include "runtime/types/annotations.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace {

using google::protobuf::DescriptorProto;
using google::protobuf::FileDescriptorProto;
using SourcePath = std::vector<int>;

// Generated code keeps a file's options and drops its comments, so these travel as an option with
// this number, on a message or a field. No file declares it, so none has to be imported.
constexpr int kDescriptionOption = 71610;

bool StandsAlone(absl::string_view line) {
  return line.empty() || line.front() == ' ' || absl::StartsWith(line, "- ") ||
         absl::StartsWith(line, "* ");
}

// Joins the lines of a paragraph, since whoever shows the text wraps it again.
std::string Unwrapped(const std::string& comment) {
  std::string text;
  bool continues = false;
  // A comment that opens with "/**" keeps the second star.
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(comment, "*"), '\n')) {
    line = absl::StripTrailingAsciiWhitespace(absl::StripPrefix(line, " "));
    Append(text, continues && !StandsAlone(line) ? " " : "\n", line);
    continues = !StandsAlone(line);
  }
  return RepairUtf8(ToStd(absl::StripAsciiWhitespace(text)));
}

class CommentKeeper {
 public:
  explicit CommentKeeper(const google::protobuf::SourceCodeInfo& source) {
    for (const auto& location : source.location()) {
      std::string text = Unwrapped(location.has_leading_comments() ? location.leading_comments()
                                                                   : location.trailing_comments());
      if (text.empty()) continue;
      comments_.emplace(SourcePath(location.path().begin(), location.path().end()),
                        std::move(text));
    }
  }

  void KeepAll(const SourcePath& path, DescriptorProto& message) const {
    Keep(path, message);
    for (int i = 0; i < message.field_size(); ++i) {
      Keep(Below(path, DescriptorProto::kFieldFieldNumber, i), *message.mutable_field(i));
    }
    for (int i = 0; i < message.nested_type_size(); ++i) {
      KeepAll(Below(path, DescriptorProto::kNestedTypeFieldNumber, i),
              *message.mutable_nested_type(i));
    }
  }

 private:
  static SourcePath Below(SourcePath path, int list, int index) {
    path.push_back(list);
    path.push_back(index);
    return path;
  }

  template <typename Element>
  void Keep(const SourcePath& path, Element& element) const {
    const auto found = comments_.find(path);
    if (found == comments_.end()) return;
    element.mutable_options()->mutable_unknown_fields()->AddLengthDelimited(kDescriptionOption,
                                                                            found->second);
  }

  std::map<SourcePath, std::string> comments_;
};

// Null for a schema that is of no message of a user's.
const google::protobuf::Descriptor* UsersMessage(const Schema& schema) {
  if (schema.name.empty()) return nullptr;
  const auto* message =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(schema.name);
  return message != nullptr && !runtime::IsBuiltIn(*message->file()) ? message : nullptr;
}

std::string_view DescriptionIn(const google::protobuf::UnknownFieldSet& options) {
  for (int i = 0; i < options.field_count(); ++i) {
    const google::protobuf::UnknownField& option = options.field(i);
    if (option.number() == kDescriptionOption &&
        option.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      return option.length_delimited();
    }
  }
  return {};
}

}  // namespace

std::string_view runtime::CommentOf(const Descriptor& message) {
  return DescriptionIn(message.options().unknown_fields());
}

std::string_view runtime::CommentOf(const FieldDescriptor& field) {
  return DescriptionIn(field.options().unknown_fields());
}

std::string_view DescriptionOf(const Schema& schema) {
  const google::protobuf::Descriptor* message = UsersMessage(schema);
  return message != nullptr ? runtime::CommentOf(*message) : "";
}

std::string_view DescriptionOf(const Schema& schema, std::string_view property) {
  const google::protobuf::Descriptor* message = UsersMessage(schema);
  if (message == nullptr) return {};
  const auto& members = runtime::PlanOf(*message).members;
  const auto found = members.find(property);
  if (found == members.end() || found->second.field == nullptr) return {};
  return runtime::CommentOf(*found->second.field->descriptor);
}

void KeepComments(FileDescriptorProto& file) {
  const CommentKeeper keeper(file.source_code_info());
  for (int i = 0; i < file.message_type_size(); ++i) {
    keeper.KeepAll({FileDescriptorProto::kMessageTypeFieldNumber, i},
                   *file.mutable_message_type(i));
  }
}

}  // namespace keelson
