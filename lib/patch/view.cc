// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/view.h"

#include <cstddef>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace {

// The items of a keyed list, each known by its key and by how many before it have the same.
class IdentifiedItems {
 public:
  using Identity = std::pair<std::string, std::size_t>;

  IdentifiedItems(const Value& list, const std::vector<std::string>& keys) {
    std::map<std::string, std::size_t> counts;
    for (const Value& item : list.as_array()) {
      std::string key;
      for (const std::string& name : keys) Append(key, ToJson(item[name]), ",");
      order_.emplace_back(key, counts[key]++);
      items_.emplace(order_.back(), &item);
    }
  }

  const std::vector<Identity>& order() const { return order_; }
  // Null when absent.
  const Value* Find(const Identity& identity) const {
    const auto found = items_.find(identity);
    return found == items_.end() ? nullptr : found->second;
  }

 private:
  std::vector<Identity> order_;
  std::map<Identity, const Value*> items_;
};

// A null pointer is a value that is absent, and so is nothing in a result.
class ViewMerger {
 public:
  explicit ViewMerger(const ViewMergeOptions& options) : options_(options) {}

  std::optional<Value> Merge(const Value* stored, const Value* shown, const Value* sent,
                             const Schema& schema, const std::string& path) const {
    if (shown == nullptr || sent == nullptr ? shown == sent : *shown == *sent) return Copy(stored);
    if (stored == nullptr) return Copy(sent);
    const Value& before = shown == nullptr ? none_ : *shown;
    const Value& after = sent == nullptr ? none_ : *sent;
    const bool emptied =
        after.is_null() && (schema.additional != nullptr || options_.dissolved.contains(path));
    if (stored->is_map() && (after.is_map() || emptied)) {
      Value merged = MergeMembers(*stored, before, after, schema, path);
      return emptied && merged.as_map().empty() ? Copy(sent) : std::move(merged);
    }
    const std::vector<std::string>& keys = KeysOf(schema, path);
    if (keys.empty() || !stored->is_array() || !(after.is_array() || after.is_null())) {
      return Copy(sent);
    }
    Value merged = MergeItems({*stored, keys}, {before, keys}, {after, keys},
                              schema.items == nullptr ? unknown_ : *schema.items, path);
    return merged.as_array().empty() ? Copy(sent) : std::move(merged);
  }

 private:
  static std::optional<Value> Copy(const Value* value) {
    return value == nullptr ? std::nullopt : std::optional(*value);
  }

  const std::vector<std::string>& KeysOf(const Schema& schema, const std::string& path) const {
    const auto stated = options_.list_keys.find(path);
    return stated == options_.list_keys.end() ? schema.list_map_keys : stated->second;
  }

  const Schema& SchemaOfMember(const Schema& schema, const std::string& key) const {
    const auto found = schema.properties.find(key);
    const Schema* member =
        found == schema.properties.end() ? schema.additional : found->second.schema;
    return member == nullptr ? unknown_ : *member;
  }

  Value MergeMembers(const Value& stored, const Value& shown, const Value& sent,
                     const Schema& schema, const std::string& path) const {
    std::vector<Value::Map::Member> members;
    const auto add = [&](const std::string& key) {
      std::optional<Value> merged =
          Merge(stored.Find(key), shown.Find(key), sent.Find(key), SchemaOfMember(schema, key),
                Cat(path, path.empty() ? "" : ".", key));
      if (merged) members.emplace_back(key, *std::move(merged));
    };
    for (const auto& [key, value] : stored.as_map()) add(key);
    for (const auto& [key, value] : sent.as_map()) {
      if (stored.Find(key) == nullptr) add(key);
    }
    return Value::Map(std::move(members));
  }

  Value MergeItems(const IdentifiedItems& stored, const IdentifiedItems& shown,
                   const IdentifiedItems& sent, const Schema& schema,
                   const std::string& path) const {
    Value::Array items;
    const auto add = [&](const IdentifiedItems::Identity& identity) {
      std::optional<Value> merged =
          Merge(stored.Find(identity), shown.Find(identity), sent.Find(identity), schema, path);
      if (merged) items.push_back(*std::move(merged));
    };
    // A view may have an order of its own, which is no change.
    const bool rearranged = sent.order() != shown.order();
    const IdentifiedItems& first = rearranged ? sent : stored;
    for (const auto& identity : first.order()) add(identity);
    for (const auto& identity : (rearranged ? stored : sent).order()) {
      if (first.Find(identity) == nullptr) add(identity);
    }
    return items;
  }

  const ViewMergeOptions& options_;
  const Value none_;
  const Schema unknown_;
};

}  // namespace

Value MergeFromView(const Value& stored, const Value& shown, const Value& sent,
                    const Schema& schema, const ViewMergeOptions& options) {
  return ViewMerger(options).Merge(&stored, &shown, &sent, schema, "").value_or(Value());
}

absl::StatusOr<Object> MergeFromView(const Scheme& scheme, const Object& stored, Object sent,
                                     const ViewMergeOptions& options) {
  if (sent.gvk() == stored.gvk()) return sent;
  KEELSON_ASSIGN_OR_RETURN(Object shown, scheme.Convert(stored, sent.gvk()));
  for (Object* view : {&sent, &shown}) {
    scheme.Default(*view);
    KEELSON_ASSIGN_OR_RETURN(*view, scheme.Convert(std::move(*view), stored.gvk()));
  }
  const Kind& kind = *scheme.Find(stored.gvk());
  const Schema unknown;
  return FromValue(MergeFromView(ToValue(stored), ToValue(shown), ToValue(sent),
                                 kind.schema == nullptr ? unknown : *kind.schema, options),
                   kind);
}

}  // namespace keelson
