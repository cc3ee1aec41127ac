// SPDX-License-Identifier: Apache-2.0
#include "controller/webhooks/json_diff.h"

#include <span>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/strings.h"

namespace keelson::webhooks {
namespace {

std::string MemberPointer(const std::string& path, const std::string& key) {
  return Cat(path, "/", absl::StrReplaceAll(key, {{"~", "~0"}, {"/", "~1"}}));
}

bool LooksAlike(const Value& a, const Value& b) {
  return a["name"].is_string() ? a["name"] == b["name"] : a == b;
}

// How many items at the front of `longer` have no counterpart in `shorter`.
std::size_t SurplusAtFront(std::span<const Value> longer, std::span<const Value> shorter) {
  if (longer.size() <= shorter.size()) return 0;
  if (shorter.empty()) return longer.size();
  for (std::size_t skipped = 0; skipped <= longer.size() - shorter.size(); ++skipped) {
    if (LooksAlike(longer[skipped], shorter.front())) return skipped;
  }
  return 0;
}

class PatchWriter {
 public:
  void Compare(const Value& from, const Value& to, const std::string& path) {
    if (from == to) return;
    if (from.is_map() && to.is_map()) {
      CompareMaps(from, to, path);
    } else if (from.is_array() && to.is_array()) {
      CompareLists(from.as_array(), to.as_array(), path);
    } else {
      Write("replace", path, to);
    }
  }

  Value::Array Take() { return std::move(operations_); }

 private:
  void CompareMaps(const Value& from, const Value& to, const std::string& path) {
    for (const auto& [key, value] : from.as_map()) {
      if (to.Find(key) == nullptr) Remove(MemberPointer(path, key));
    }
    for (const auto& [key, value] : to.as_map()) {
      if (const Value* was = from.Find(key)) {
        Compare(*was, value, MemberPointer(path, key));
      } else {
        Write("add", MemberPointer(path, key), value);
      }
    }
  }

  void CompareLists(std::span<const Value> from, std::span<const Value> to,
                    const std::string& path) {
    for (std::size_t index = 0; !from.empty() || !to.empty();) {
      if (const std::size_t added = SurplusAtFront(to, from); added > 0) {
        for (const Value& item : to.first(added)) Write("add", Cat(path, "/", index++), item);
        to = to.subspan(added);
      } else if (const std::size_t removed = SurplusAtFront(from, to); removed > 0) {
        for (std::size_t i = 0; i < removed; ++i) Remove(Cat(path, "/", index));
        from = from.subspan(removed);
      } else {
        Compare(from.front(), to.front(), Cat(path, "/", index++));
        from = from.subspan(1);
        to = to.subspan(1);
      }
    }
  }

  void Write(const char* op, const std::string& path, const Value& value) {
    operations_.emplace_back(Value::Map{{"op", op}, {"path", path}, {"value", value}});
  }

  void Remove(const std::string& path) {
    operations_.emplace_back(Value::Map{{"op", "remove"}, {"path", path}});
  }

  Value::Array operations_;
};

}  // namespace

Value::Array JsonPatchBetween(const Value& from, const Value& to) {
  PatchWriter writer;
  writer.Compare(from, to, "");
  return writer.Take();
}

}  // namespace keelson::webhooks
