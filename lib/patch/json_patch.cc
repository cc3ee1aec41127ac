// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/patch.h"
#include "patch/budget.h"

namespace keelson {
namespace patch {
namespace {

// What a pointer names, which need not exist yet.
struct Place {
  Value* parent = nullptr;  // A map or an array.
  std::string key;
  std::size_t depth = 0;
};

struct Extent {
  std::size_t values = 1;
  std::size_t depth = 0;
};

Extent ExtentOf(const Value& value) {
  Extent extent{.depth = value.is_array() || value.is_map() ? 1U : 0U};
  const auto include = [&extent](const Value& child) {
    const Extent inner = ExtentOf(child);
    extent.values += inner.values;
    extent.depth = std::max(extent.depth, inner.depth + 1);
  };
  for (const Value& item : value.as_array()) include(item);
  for (const auto& [key, member] : value.as_map()) include(member);
  return extent;
}

// The position that `key` names among `count` of them.
std::optional<std::size_t> PositionOf(const std::string& key, std::size_t count) {
  std::int64_t index = 0;
  if (key.find_first_not_of("+-0123456789") != std::string::npos ||
      !absl::SimpleAtoi(key, &index)) {
    return std::nullopt;
  }
  if (index < 0) index += static_cast<std::int64_t>(count);
  if (index < 0 || static_cast<std::size_t>(index) >= count) return std::nullopt;
  return static_cast<std::size_t>(index);
}

Value* ValueAt(const Place& place) {
  if (!place.parent->is_array()) return place.parent->Find(place.key);
  Value::Array& items = place.parent->mutable_array();
  const std::optional<std::size_t> position = PositionOf(place.key, items.size());
  return position ? &items[*position] : nullptr;
}

bool HasOperationForm(const Value& item) {
  const auto is_text = [&item](const char* key) {
    return item[key].is_string() || item[key].is_null();
  };
  return (item.is_map() || item.is_null()) && is_text("op") && is_text("path") && is_text("from");
}

class JsonPatcher {
 public:
  explicit JsonPatcher(Value& document) : document_(document) {}

  absl::Status Run(const Value& operation) {
    ++number_;
    const std::string& name = operation["op"].as_string();
    if (name == "add") return Add(operation["path"], operation["value"]);
    if (name == "remove") return Remove(operation["path"]).status();
    if (name == "replace") return Replace(operation["path"], operation["value"]);
    if (name == "move") return Move(operation["from"], operation["path"]);
    if (name == "copy") return Copy(operation["from"], operation["path"]);
    if (name == "test") return Test(operation["path"], operation["value"]);
    return Fail(Cat("there is no op ", Quote(Abbreviate(name))));
  }

 private:
  absl::Status Add(const Value& pointer, Value value) {
    KEELSON_ASSIGN_OR_RETURN(const Place place, Locate(pointer));
    KEELSON_RETURN_IF_ERROR(CheckDepth(place, value));
    if (place.parent->is_map()) return SetMember(place, std::move(value));
    Value::Array& items = place.parent->mutable_array();
    const std::optional<std::size_t> position =
        place.key == "-" ? items.size() : PositionOf(place.key, items.size() + 1);
    if (!position) return Missing(pointer);
    items.insert(items.begin() + static_cast<std::ptrdiff_t>(*position), std::move(value));
    return budget_.Spend(items.size() - *position);
  }

  absl::StatusOr<Value> Remove(const Value& pointer) {
    KEELSON_ASSIGN_OR_RETURN(const Place place, Locate(pointer));
    Value* found = ValueAt(place);
    if (found == nullptr) return Missing(pointer);
    Value removed = std::move(*found);
    if (place.parent->is_map()) {
      KEELSON_RETURN_IF_ERROR(SpendOnShift(place));
      place.parent->mutable_map().Erase(place.key);
    } else {
      Value::Array& items = place.parent->mutable_array();
      const auto next = items.erase(items.begin() + (found - items.data()));
      KEELSON_RETURN_IF_ERROR(budget_.Spend(static_cast<std::size_t>(items.end() - next)));
    }
    return removed;
  }

  absl::Status Replace(const Value& pointer, const Value& value) {
    if (IsRoot(pointer)) {
      if (!value.is_map() && !value.is_array()) return Fail("a document is an object or a list");
      document_ = value;
      return absl::OkStatus();
    }
    KEELSON_ASSIGN_OR_RETURN(const Place place, Locate(pointer));
    KEELSON_RETURN_IF_ERROR(CheckDepth(place, value));
    if (place.parent->is_map()) return SetMember(place, value);
    Value* item = ValueAt(place);
    if (item == nullptr) return Missing(pointer);
    *item = value;
    return absl::OkStatus();
  }

  absl::Status Move(const Value& from, const Value& to) {
    KEELSON_ASSIGN_OR_RETURN(Value value, Remove(from));
    return Add(to, std::move(value));
  }

  absl::Status Copy(const Value& from, const Value& to) {
    KEELSON_ASSIGN_OR_RETURN(const Value* source, Read(from));
    copied_bytes_ += ToJson(*source).size();
    if (copied_bytes_ > kMaxJsonPatchCopyBytes) {
      return Fail(Cat("the copies add over ", kMaxJsonPatchCopyBytes, " bytes"));
    }
    return Add(to, *source);
  }

  absl::Status Test(const Value& pointer, const Value& expected) {
    const Value* actual = &document_;
    if (!IsRoot(pointer)) {
      KEELSON_ASSIGN_OR_RETURN(actual, Read(pointer));
    }
    if (*actual == expected) return absl::OkStatus();
    return Fail(Cat("testing value ", Quote(Abbreviate(pointer.as_string())), " failed"));
  }

  static bool IsRoot(const Value& pointer) {
    return pointer.is_string() && pointer.as_string().empty();
  }

  absl::StatusOr<const Value*> Read(const Value& pointer) {
    KEELSON_ASSIGN_OR_RETURN(const Place place, Locate(pointer));
    if (place.parent->is_map()) return &(*place.parent)[place.key];
    const Value* item = ValueAt(place);
    if (item == nullptr) return Missing(pointer);
    return item;
  }

  // Kubernetes ignores whatever comes before the first slash.
  absl::StatusOr<Place> Locate(const Value& pointer) {
    const std::string_view text = pointer.as_string();
    Place place{.parent = &document_};
    for (std::size_t slash = text.find('/'); slash != std::string_view::npos;) {
      if (place.parent == nullptr || !(place.parent->is_map() || place.parent->is_array())) break;
      const std::size_t start = slash + 1;
      slash = text.find('/', start);
      place.key = absl::StrReplaceAll(ToAbsl(text.substr(start, slash - start)),
                                      {{"~1", "/"}, {"~0", "~"}});
      ++place.depth;
      if (slash == std::string_view::npos) return place;
      place.parent = ValueAt(place);
    }
    return Missing(pointer);
  }

  absl::Status SetMember(const Place& place, Value value) {
    if (ValueAt(place) == nullptr) KEELSON_RETURN_IF_ERROR(SpendOnShift(place));
    place.parent->Ensure(place.key) = std::move(value);
    return absl::OkStatus();
  }

  // Adding or removing a member moves those that follow it.
  absl::Status SpendOnShift(const Place& place) {
    const Value::Map& map = place.parent->as_map();
    const auto next = std::partition_point(
        map.begin(), map.end(), [&place](const auto& member) { return member.first < place.key; });
    return budget_.Spend(static_cast<std::size_t>(map.end() - next));
  }

  absl::Status CheckDepth(const Place& place, const Value& value) {
    const Extent extent = ExtentOf(value);
    if (place.depth + extent.depth > static_cast<std::size_t>(kMaxNestingDepth)) {
      return Fail(Cat("the document would be nested over ", kMaxNestingDepth, " deep"));
    }
    return budget_.Spend(extent.values * Budget::kVisit);
  }

  absl::Status Missing(const Value& pointer) const {
    return Fail(Cat("the document has no place ", Abbreviate(ToJson(pointer))));
  }

  absl::Status Fail(std::string_view why) const {
    return MakeError(Reason::kInvalid, Cat("operation ", number_, " of the JSON patch: ", why));
  }

  Value& document_;
  Budget budget_;
  std::size_t number_ = 0;
  std::size_t copied_bytes_ = 0;
};

}  // namespace
}  // namespace patch

absl::StatusOr<Value> JsonPatch(Value document, const Value& patch) {
  const Value::Array& operations = patch.as_array();
  if (!(patch.is_array() || patch.is_null()) ||
      !std::all_of(operations.begin(), operations.end(), patch::HasOperationForm)) {
    return BadRequestError("a JSON patch is a list of objects whose op, path and from are strings");
  }
  if (operations.size() > kMaxJsonPatchOperations) {
    return MakeError(
        Reason::kRequestEntityTooLarge,
        Cat("Request entity too large: The allowed maximum operations in a JSON patch is ",
            kMaxJsonPatchOperations, ", got ", operations.size()));
  }
  patch::JsonPatcher patcher(document);
  for (const Value& operation : operations) KEELSON_RETURN_IF_ERROR(patcher.Run(operation));
  return document;
}

}  // namespace keelson
