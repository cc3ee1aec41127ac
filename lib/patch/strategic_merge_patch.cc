// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/patch.h"
#include "patch/budget.h"
#include "patch/map_editor.h"
#include "patch/strategic_list.h"

namespace keelson {
namespace patch {
namespace {

constexpr std::string_view kDirective = "$patch";
constexpr std::string_view kRetainKeys = "$retainKeys";
constexpr std::string_view kSetOrder = "$setElementOrder";
constexpr std::string_view kDeleteFromList = "$deleteFromPrimitiveList";

// How a value is merged. One that the schema does not describe is merged as by a merge patch.
struct MergeRule {
  const Schema* schema = nullptr;
  std::string_view strategy;
  std::string_view merge_key;

  bool Has(std::string_view word) const { return strategy.find(word) != std::string_view::npos; }

  MergeRule Member(std::string_view key) const {
    if (schema == nullptr) return {};
    const auto found = schema->properties.find(key);
    if (found == schema->properties.end()) return {.schema = schema->additional};
    return {found->second.schema, found->second.patch_strategy, found->second.patch_merge_key};
  }

  MergeRule Item() const { return {.schema = schema == nullptr ? nullptr : schema->items}; }
};

bool IsListDirective(std::string_view key) {
  return key.starts_with(kSetOrder) || key.starts_with(kDeleteFromList);
}

// The "list" of "$directive/list".
absl::StatusOr<std::string_view> ListNamedBy(std::string_view key, std::string_view directive) {
  if (key.substr(directive.size(), 1) == "/") return key.substr(directive.size() + 1);
  return BadRequestError(
      Cat(Quote(Abbreviate(key)), " must be ", directive, "/ and a list's name"));
}

bool HasDirective(const Value& value) { return value.Find(kDirective) != nullptr; }

// A part of a patch that has nothing to merge with: nulls and $patch have nothing to act on.
Value AsNewValue(const Value& part) {
  if (part.is_array()) {
    Value::Array items;
    for (const Value& item : part.as_array()) {
      if (!HasDirective(item)) items.push_back(AsNewValue(item));
    }
    return items;
  }
  if (!part.is_map()) return part;
  std::vector<Value::Map::Member> members;
  for (const auto& [key, member] : part.as_map()) {
    if (!member.is_null() && !HasDirective(member)) members.emplace_back(key, AsNewValue(member));
  }
  return Value::Map(std::move(members));
}

absl::Status UnknownDirectiveError(const Value& directive) {
  return UnmergeableError(
      Cat("$patch must be \"replace\" or \"delete\", not ", Abbreviate(ToJson(directive))));
}

// The one type that all the items of two lists have. They are not both empty.
absl::StatusOr<Value::Type> CommonItemType(const Value::Array& a, const Value::Array& b) {
  const Value::Type type = (a.empty() ? b : a).front().type();
  if (type == Value::Type::kArray) {
    return MakeError(Reason::kInvalid, "a list of lists cannot be merged");
  }
  const auto differs = [type](const Value& item) { return item.type() != type; };
  if (std::any_of(a.begin(), a.end(), differs) || std::any_of(b.begin(), b.end(), differs)) {
    return UnmergeableError("the items of a merged list must all be of one type");
  }
  return type;
}

// Merges a patch into a document, in place.
class StrategicMerger {
 public:
  absl::Status MergeMaps(Value& target, const Value& patch, const MergeRule& rule) {
    if (const Value* directive = patch.Find(kDirective)) {
      if (*directive != "replace" && *directive != "delete") {
        return UnknownDirectiveError(*directive);
      }
      target = *directive == "replace" ? patch : Value::Map();
      target.mutable_map().Erase(kDirective);
      return absl::OkStatus();
    }
    KEELSON_RETURN_IF_ERROR(RetainKeys(target, patch));
    MapEditor editor(target.mutable_map());
    std::vector<std::string_view> ordered;
    for (const auto& [key, order] : patch.as_map()) {
      if (!key.starts_with(kSetOrder)) continue;
      KEELSON_ASSIGN_OR_RETURN(const std::string_view name, ListNamedBy(key, kSetOrder));
      Value added;
      Value* list = target.Find(name);
      KEELSON_RETURN_IF_ERROR(MergeInOrder(list == nullptr ? added : *list, patch.Find(name), order,
                                           rule.Member(name)));
      if (!added.is_null()) editor.Add(name, std::move(added));
      ordered.push_back(name);
    }
    for (const auto& [key, change] : patch.as_map()) {
      if (key == kRetainKeys || IsListDirective(key) ||
          std::binary_search(ordered.begin(), ordered.end(), std::string_view(key))) {
        continue;
      }
      KEELSON_RETURN_IF_ERROR(MergeMember(editor, key, target.Find(key), change, rule.Member(key)));
    }
    KEELSON_RETURN_IF_ERROR(budget_.Spend(editor.Commit() * Budget::kVisit));
    return DeleteFromLists(target, patch);
  }

 private:
  absl::Status MergeMember(MapEditor& editor, std::string_view key, Value* member,
                           const Value& change, const MergeRule& rule) {
    if (member != nullptr && member->type() == change.type() && !change.is_null()) {
      if (change.is_map() && !rule.Has("replace")) return MergeMaps(*member, change, rule);
      if (change.is_array() && rule.Has("merge")) {
        ItemIds ids(rule.merge_key, budget_);
        return MergeLists(member->mutable_array(), change.as_array(), rule, ids, nullptr);
      }
      *member = change;
    } else if (change.is_null() || HasDirective(change)) {
      if (member != nullptr) editor.Remove(key);
    } else if (member == nullptr) {
      editor.Add(key, AsNewValue(change));
    } else {
      *member = AsNewValue(change);
    }
    return absl::OkStatus();
  }

  absl::Status RetainKeys(Value& target, const Value& patch) {
    const Value* listed = patch.Find(kRetainKeys);
    if (listed == nullptr) return absl::OkStatus();
    if (!listed->is_array()) return BadRequestError("$retainKeys must be a list");
    std::vector<std::string_view> kept;
    for (const Value& key : listed->as_array()) kept.push_back(key.as_string());
    std::sort(kept.begin(), kept.end());
    const auto is_dropped = [&kept](const Value::Map::Member& member) {
      return !std::binary_search(kept.begin(), kept.end(), std::string_view(member.first));
    };
    for (const Value::Map::Member& member : patch.as_map()) {
      const auto& [key, change] = member;
      if (key != kRetainKeys && !IsListDirective(key) && !change.is_null() && is_dropped(member)) {
        return BadRequestError(
            Cat("the patch sets ", Quote(Abbreviate(key)), ", which $retainKeys does not name"));
      }
    }
    std::vector<Value::Map::Member> members = target.mutable_map().TakeMembers();
    std::erase_if(members, is_dropped);
    target = Value::Map(std::move(members));
    return absl::OkStatus();
  }

  absl::Status DeleteFromLists(Value& target, const Value& patch) {
    for (const auto& [key, unwanted] : patch.as_map()) {
      if (!key.starts_with(kDeleteFromList)) continue;
      KEELSON_ASSIGN_OR_RETURN(const std::string_view name, ListNamedBy(key, kDeleteFromList));
      Value* list = target.Find(name);
      if (list == nullptr || !list->is_array() || unwanted.as_array().empty()) continue;
      KEELSON_RETURN_IF_ERROR(CommonItemType(list->as_array(), unwanted.as_array()).status());
      ItemIds ids("", budget_);
      KEELSON_ASSIGN_OR_RETURN(const Ranking deleted, Rank(unwanted.as_array(), ids));
      KEELSON_ASSIGN_OR_RETURN(IdentifiedItems kept,
                               Identify(std::move(list->mutable_array()), ids, deleted));
      *list = std::move(kept.values);
    }
    return absl::OkStatus();
  }

  // `list` is null when the document lacks it.
  absl::Status MergeInOrder(Value& list, const Value* change, const Value& order,
                            const MergeRule& rule) {
    const bool is_list = rule.schema != nullptr && rule.schema->type == Schema::Type::kArray;
    if (!is_list || !order.is_array() || (change != nullptr && !change->is_array())) {
      return UnmergeableError("$setElementOrder must be a list, and be about a list");
    }
    ItemIds ids(rule.merge_key, budget_);
    KEELSON_ASSIGN_OR_RETURN(const Ranking wanted, Rank(order.as_array(), ids));
    if (change == nullptr && list.is_null()) return absl::OkStatus();
    if (change != nullptr) {
      KEELSON_RETURN_IF_ERROR(CheckFollows(change->as_array(), order.as_array(), ids));
      if (list.is_array() && rule.Has("merge")) {
        return MergeLists(list.mutable_array(), change->as_array(), rule, ids, &wanted);
      }
      list = AsNewValue(*change);
    }
    if (rule.merge_key.empty() && !list.as_array().empty() && list.as_array().front().is_map()) {
      return UnmergeableError("$setElementOrder is about a list of objects with no merge key");
    }
    KEELSON_ASSIGN_OR_RETURN(IdentifiedItems items,
                             Identify(std::move(list.mutable_array()), ids, Ranking()));
    const Ranking stored(items.ids);
    list = Arrange(std::move(items), wanted, stored);
    return absl::OkStatus();
  }

  // What a patch adds or changes must all be in its $setElementOrder, and in the same order.
  static absl::Status CheckFollows(const Value::Array& changes, const Value::Array& order,
                                   ItemIds& ids) {
    if (order.empty()) return absl::OkStatus();
    auto next = order.begin();
    for (const Value& change : changes) {
      if (change[kDirective] == "delete" || (HasDirective(change) && next != order.end())) continue;
      KEELSON_ASSIGN_OR_RETURN(const std::size_t id, ids.Of(change));
      for (bool found = false; !found; ++next) {
        if (next == order.end()) {
          return UnmergeableError("the order of a list in the patch contradicts $setElementOrder");
        }
        KEELSON_ASSIGN_OR_RETURN(const std::size_t next_id, ids.Of(*next));
        found = next_id == id;
      }
    }
    return absl::OkStatus();
  }

  // `order` is that of $setElementOrder, if there is one.
  absl::Status MergeLists(Value::Array& list, const Value::Array& changes, const MergeRule& rule,
                          ItemIds& ids, const Ranking* order) {
    if (list.empty() && changes.empty()) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(const Value::Type type, CommonItemType(list, changes));
    if (type == Value::Type::kMap && rule.merge_key.empty()) {
      return UnmergeableError("a list of objects cannot be merged without a merge key");
    }
    KEELSON_ASSIGN_OR_RETURN(const ListDirectives directives, ReadDirectives(changes, ids));
    const std::size_t stored_size = list.size();
    if (directives.replace) {
      list.clear();
      std::remove_copy_if(changes.begin(), changes.end(), std::back_inserter(list), HasDirective);
    }
    KEELSON_ASSIGN_OR_RETURN(
        IdentifiedItems items,
        Identify(std::move(list), ids, directives.replace ? Ranking() : directives.deleted));
    if (type != Value::Type::kMap) DropRepeats(items);
    Ranking stored(items.ids);
    const std::size_t kept_size = items.ids.size();
    Ranking changed;
    if (!directives.replace) {
      KEELSON_ASSIGN_OR_RETURN(changed, MergeItems(items, changes, rule.Item(), ids));
    }
    // With $setElementOrder, Kubernetes ranks new items in the places that deletions left at the
    // end of the stored list.
    if (order != nullptr && type == Value::Type::kMap) {
      const std::size_t end = std::min(stored_size, items.ids.size());
      for (std::size_t i = kept_size; i < end; ++i) stored.Add(items.ids[i]);
    }
    list = Arrange(std::move(items), order != nullptr ? *order : changed, stored);
    return absl::OkStatus();
  }

  struct ListDirectives {
    bool replace = false;
    Ranking deleted;
  };

  static absl::StatusOr<ListDirectives> ReadDirectives(const Value::Array& changes, ItemIds& ids) {
    ListDirectives directives;
    for (const Value& change : changes) {
      const Value* directive = change.Find(kDirective);
      if (directive == nullptr) continue;
      if (*directive == "replace") {
        directives.replace = true;
      } else if (*directive == "delete") {
        KEELSON_ASSIGN_OR_RETURN(const std::size_t id, ids.Of(change));
        directives.deleted.Add(id);
      } else {
        return UnknownDirectiveError(*directive);
      }
    }
    return directives;
  }

  // Merges each change into its item, or appends it. Returns the order of the changes.
  absl::StatusOr<Ranking> MergeItems(IdentifiedItems& items, const Value::Array& changes,
                                     const MergeRule& rule, ItemIds& ids) {
    Ranking positions(items.ids);
    Ranking changed;
    for (const Value& change : changes) {
      if (HasDirective(change)) continue;
      KEELSON_ASSIGN_OR_RETURN(const std::size_t id, ids.Of(change));
      changed.Add(id);
      const std::optional<std::size_t> position = positions.Find(id);
      if (!position) {
        positions.Add(id);
        items.ids.push_back(id);
        items.values.push_back(change);
      } else if (change.is_map()) {
        KEELSON_RETURN_IF_ERROR(MergeMaps(items.values[*position], change, rule));
      }
    }
    return changed;
  }

  static void DropRepeats(IdentifiedItems& items) {
    const Ranking first(items.ids);
    IdentifiedItems unique;
    for (std::size_t i = 0; i < items.ids.size(); ++i) {
      if (first.Find(items.ids[i]) != i) continue;
      unique.ids.push_back(items.ids[i]);
      unique.values.push_back(std::move(items.values[i]));
    }
    items = std::move(unique);
  }

  static absl::StatusOr<IdentifiedItems> Identify(Value::Array list, ItemIds& ids,
                                                  const Ranking& left_out) {
    IdentifiedItems items;
    for (Value& item : list) {
      KEELSON_ASSIGN_OR_RETURN(const std::size_t id, ids.OfStored(item));
      if (left_out.Find(id)) continue;
      items.ids.push_back(id);
      items.values.push_back(std::move(item));
    }
    return items;
  }

  static absl::StatusOr<Ranking> Rank(const Value::Array& list, ItemIds& ids) {
    Ranking ranking;
    for (const Value& item : list) {
      KEELSON_ASSIGN_OR_RETURN(const std::size_t id, ids.Of(item));
      ranking.Add(id);
    }
    return ranking;
  }

  Budget budget_;
};

}  // namespace
}  // namespace patch

absl::StatusOr<Value> StrategicMergePatch(Value document, const Value& patch,
                                          const Schema& schema) {
  if (!patch.is_map() && !patch.is_null()) {
    return BadRequestError("a strategic merge patch is an object");
  }
  KEELSON_RETURN_IF_ERROR(patch::StrategicMerger().MergeMaps(document, patch, {.schema = &schema}));
  return document;
}

}  // namespace keelson
