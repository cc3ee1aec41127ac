// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/diff.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/json_content.h"
#include "runtime/protobuf/protobuf_format.h"
#include "runtime/protobuf/protobuf_wire.h"
#include "runtime/types/field_path.h"

namespace keelson {
namespace {

class Differ {
 public:
  // Null for a side that is absent.
  void Compare(const Value* before, const Value* after) {
    const bool both = before != nullptr && after != nullptr;
    if (both && before->is_map() && after->is_map()) {
      CompareMaps(before->as_map(), after->as_map());
    } else if (both && before->is_array() && after->is_array()) {
      CompareArrays(before->as_array(), after->as_array());
    } else if (!both || *before != *after) {
      Difference& difference = found_.emplace_back(Difference{.path = path_});
      if (before != nullptr) difference.before = *before;
      if (after != nullptr) difference.after = *after;
    }
  }

  std::vector<Difference> Take() { return std::move(found_); }

 private:
  void CompareMaps(const Value::Map& before, const Value::Map& after) {
    const std::size_t length = path_.size();
    auto left = before.begin();
    auto right = after.begin();
    while (left != before.end() || right != after.end()) {
      const bool has_left =
          left != before.end() && (right == after.end() || left->first <= right->first);
      const bool has_right = right != after.end() && (!has_left || left->first == right->first);
      runtime::AppendKeyToPath(path_, has_left ? left->first : right->first);
      Compare(has_left ? &(left++)->second : nullptr, has_right ? &(right++)->second : nullptr);
      path_.resize(length);
    }
  }

  void CompareArrays(const Value::Array& before, const Value::Array& after) {
    const std::size_t length = path_.size();
    for (std::size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
      Append(path_, "[", i, "]");
      Compare(i < before.size() ? &before[i] : nullptr, i < after.size() ? &after[i] : nullptr);
      path_.resize(length);
    }
  }

  std::string path_;
  std::vector<Difference> found_;
};

std::string SideText(const std::optional<Value>& side) { return side ? ToJson(*side) : "(absent)"; }

// Drops the fields with which both serialized messages begin or end, since those cannot tell them
// apart, and finding the meaning of the others is costly.
void KeepDifferingFields(std::string_view& left, std::string_view& right) {
  const auto split = [](std::string_view bytes) {
    std::vector<std::string_view> fields;
    runtime::WireReader reader(bytes);
    for (runtime::WireField written; reader.Next(written);) fields.push_back(written.whole);
    return fields;
  };
  const std::vector<std::string_view> a = split(left);
  const std::vector<std::string_view> b = split(right);
  const std::size_t shared = std::min(a.size(), b.size());
  std::size_t head = 0;
  for (; head < shared && a[head] == b[head]; ++head) {
    left.remove_prefix(a[head].size());
    right.remove_prefix(a[head].size());
  }
  for (std::size_t i = 1; head + i <= shared && a[a.size() - i] == b[b.size() - i]; ++i) {
    left.remove_suffix(a[a.size() - i].size());
    right.remove_suffix(a[a.size() - i].size());
  }
}

}  // namespace

bool Equal(const google::protobuf::Message& a, const google::protobuf::Message& b) {
  if (a.GetDescriptor() != b.GetDescriptor()) return false;
  const std::string a_bytes = runtime::Serialize(a);
  const std::string b_bytes = runtime::Serialize(b);
  if (a_bytes == b_bytes) return true;
  const runtime::MessagePlan& plan = runtime::PlanOf(*a.GetDescriptor());
  std::string_view left = a_bytes;
  std::string_view right = b_bytes;
  if (plan.form == runtime::Form::kObject) KeepDifferingFields(left, right);
  return runtime::ComparableBytes(plan, left) == runtime::ComparableBytes(plan, right);
}

bool Equal(const Object& a, const Object& b) {
  if (a.gvk() != b.gvk()) return false;
  if (a.message() != nullptr && b.message() != nullptr) {
    if (!a.keeps_json() || !b.keeps_json()) return Equal(*a.message(), *b.message());
    return Equal(a.metadata(), b.metadata()) && JsonContent(a) == JsonContent(b);
  }
  const auto* left = a.TryAs<Unstructured>();
  const auto* right = b.TryAs<Unstructured>();
  if (left == nullptr || right == nullptr) return a.empty() && b.empty();
  return left->content() == right->content() && Equal(left->metadata(), right->metadata());
}

std::vector<Difference> Diff(const Value& before, const Value& after) {
  Differ differ;
  differ.Compare(&before, &after);
  return differ.Take();
}

std::vector<Difference> Diff(const google::protobuf::Message& before,
                             const google::protobuf::Message& after) {
  return Diff(ToValue(before), ToValue(after));
}

std::vector<Difference> Diff(const Object& before, const Object& after) {
  return Diff(ToValue(before), ToValue(after));
}

std::string ToString(const std::vector<Difference>& differences) {
  std::string text;
  for (const Difference& difference : differences) {
    Append(text, difference.path, difference.path.empty() ? "" : ": ", SideText(difference.before),
           " -> ", SideText(difference.after), "\n");
  }
  return text;
}

}  // namespace keelson
