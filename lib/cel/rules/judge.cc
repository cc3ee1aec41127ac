// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "cel/rules/tree.h"
#include "keelson/base/json.h"

namespace keelson::cel {
namespace {

constexpr std::size_t kMaxMessageBytes = 5 << 10;

std::string Trimmed(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace(ToAbsl(text)));
}

// How an error refers to a rule.
std::string NameOf(const Rule& rule) {
  return Abbreviate(Trimmed(rule.message.empty() ? rule.rule : rule.message), kMaxMessageBytes);
}

FieldPath Shown(const FieldPath& path) { return path.view().empty() ? kWholeObject : path; }

// The items of an old map list, by their keys.
class OldItems {
 public:
  OldItems(const std::vector<std::string>& keys, const Value* list) : keys_(keys) {
    if (keys.empty() || list == nullptr) return;
    for (const Value& item : list->as_array()) items_.try_emplace(KeyOf(item), &item);
  }

  const Value* Find(const Value& item) const {
    for (const std::string& name : keys_) {
      if (item.Find(name) == nullptr) return nullptr;
    }
    const auto found = items_.empty() ? items_.end() : items_.find(KeyOf(item));
    return found != items_.end() ? found->second : nullptr;
  }

 private:
  std::string KeyOf(const Value& item) const {
    std::string key;
    for (const std::string& name : keys_) Append(key, ToJson(item[name]), ",");
    return key;
  }

  const std::vector<std::string>& keys_;
  std::map<std::string, const Value*> items_;
};

// Null if the schema does not describe it.
const Value* MemberOutline(const Value& outline, std::string_view name) {
  const Value* property = outline["properties"].Find(name);
  return property != nullptr ? property : outline.Find("additionalProperties");
}

// The order of a map list does not count. As in Kubernetes, a map with a member that the schema
// does not describe has always changed.
bool IsUnchanged(const Value& value, const Value& old, const Value& outline) {
  if (outline.is_null() || value.type() != old.type()) return value == old;
  if (value.is_map()) {
    return std::ranges::equal(value.as_map(), old.as_map(), [&](const auto& a, const auto& b) {
      const Value* member = MemberOutline(outline, a.first);
      return a.first == b.first && member != nullptr && IsUnchanged(a.second, b.second, *member);
    });
  }
  std::vector<std::string> keys;
  for (const Value& key : outline[kMapKeysKeyword].as_array()) keys.push_back(key.as_string());
  if (keys.empty() || !value.is_array()) return value == old;
  if (value.as_array().size() != old.as_array().size()) return false;
  const OldItems old_items(keys, &old);
  return std::ranges::all_of(value.as_array(), [&](const Value& item) {
    const Value* before = old_items.Find(item);
    return before != nullptr && IsUnchanged(item, *before, outline["items"]);
  });
}

// Where a walk is. Its path is put together only for an error.
struct Place {
  const RuleNode& node;
  const Value& value;
  const Value* old;
  const Place* parent = nullptr;
  std::string_view name;
  std::size_t index = 0;
  mutable std::optional<bool> unchanged;

  FieldPath Path(const FieldPath& root) const {
    if (parent == nullptr) return root;
    const FieldPath above = parent->Path(root);
    if (&node == parent->node.items.get()) return above / index;
    return &node == parent->node.values.get() ? above.Key(name) : above / name;
  }

  const Value& Outline() const {
    if (parent == nullptr) return node.outline;
    const Value& above = parent->Outline();
    if (&node == parent->node.items.get()) return above["items"];
    return &node == parent->node.values.get() ? above["additionalProperties"]
                                              : above["properties"][name];
  }

  // An item that cannot be matched with an old one is excused if all of its list is.
  bool IsExcused() const {
    if (old == nullptr) return parent != nullptr && parent->IsExcused();
    if (!unchanged) unchanged = IsUnchanged(value, *old, Outline());
    return *unchanged;
  }
};

class Walk {
 public:
  Walk(const FieldPath& root, const Judgement& judgement) : root_(root), judgement_(judgement) {}

  bool Visit(const Place& place) {
    if (place.value.is_null()) return true;
    if (judgement_.errors.size() >= FieldErrors::kMaxSize) return false;
    for (const CompiledRule& rule : place.node.rules) {
      if (!Apply(rule, place)) return false;
    }
    return VisitMembers(place) && VisitItems(place);
  }

 private:
  bool VisitMembers(const Place& place) {
    for (const auto& [name, member] : place.value.as_map()) {
      const RuleNode* node =
          place.node.values ? place.node.values.get() : place.node.Property(name);
      if (node == nullptr) continue;
      const Value* old = place.old != nullptr ? place.old->Find(name) : nullptr;
      if (old != nullptr && old->is_null()) old = nullptr;
      if (!Visit({*node, member, old, &place, name})) return false;
    }
    return true;
  }

  bool VisitItems(const Place& place) {
    if (place.node.items == nullptr) return true;
    const OldItems old_items(place.node.list_map_keys, place.old);
    std::size_t index = 0;
    return std::ranges::all_of(place.value.as_array(), [&](const Value& item) {
      return Visit({*place.node.items, item, old_items.Find(item), &place, {}, index++});
    });
  }

  absl::StatusOr<Datum> Evaluate(const Program& program, const Rule& rule, const Place& place) {
    const Type& type = place.node.type;
    Binding bindings[] = {{"self", Datum::View(place.value, type)}, {"oldSelf", Datum::None()}};
    if (place.old != nullptr) {
      const Datum old = Datum::View(*place.old, type);
      bindings[1].value = rule.optional_old_self ? Datum::Some(old) : old;
    }
    const bool has_old = place.old != nullptr || rule.optional_old_self;
    return program.Evaluate(judgement_.ctx, std::span(bindings, has_old ? 2 : 1),
                            judgement_.budget);
  }

  void Report(const Place& place, std::string_view detail) {
    judgement_.errors.Invalid(Shown(place.Path(root_)), place.node.json_type, detail);
  }

  // Returns whether other rules can still be judged.
  bool ReportFailure(const absl::Status& failure, const std::string& what, const Place& place) {
    if (absl::IsInvalidArgument(failure)) {
      const bool mistyped = absl::StartsWith(failure.message(), "no such overload");
      Report(place, mistyped ? Cat("'", failure.message(),
                                   "': call arguments did not match a supported operator, function "
                                   "or macro signature for ",
                                   what)
                             : Cat(failure.message(), " evaluating ", what));
      return true;
    }
    if (judgement_.budget.left < 0) {
      Report(place,
             "validation failed due to running out of cost budget, no further validation "
             "rules will be run");
    } else {
      Report(place,
             Cat("'", failure.message(), "': no further validation rules will be run due to ",
                 absl::IsResourceExhausted(failure) ? "call cost exceeds limit" : "a time-out",
                 " for ", what));
    }
    return false;
  }

  bool Apply(const CompiledRule& rule, const Place& place) {
    const Rule& source = rule.source;
    if (!rule.condition.ok()) {
      if (judgement_.skips_broken_rules) return true;
      Report(place, Cat("rule compile error: ", Quote(Abbreviate(source.rule)), ": ",
                        rule.condition.status().message()));
      return true;
    }
    if (rule.is_transition() && place.old == nullptr && !source.optional_old_self) return true;
    const absl::StatusOr<Datum> holds = Evaluate(*rule.condition, source, place);
    if (!holds.ok()) return ReportFailure(holds.status(), "rule: " + NameOf(source), place);
    if (holds->kind() == Datum::Kind::kBool && holds->as_bool()) return true;

    const absl::StatusOr<std::string> message = Explain(rule, place);
    if (!message.ok()) {
      return ReportFailure(message.status(),
                           "messageExpression: " + Quote(Abbreviate(source.message_expression)),
                           place);
    }
    Refuse(rule, *message, place);
    return true;
  }

  absl::StatusOr<std::string> Explain(const CompiledRule& rule, const Place& place) {
    if (rule.message && rule.message->ok()) {
      const absl::StatusOr<Datum> made = Evaluate(**rule.message, rule.source, place);
      if (!made.ok() && !absl::IsInvalidArgument(made.status())) return made.status();
      std::string text =
          made.ok() && made->kind() == Datum::Kind::kString ? Trimmed(made->as_string()) : "";
      if (!text.empty() && text.size() <= kMaxMessageBytes && text.find('\n') == text.npos)
        return text;
    }
    return Cat(rule.source.message.empty() ? "failed rule: " : "", NameOf(rule.source));
  }

  void Refuse(const CompiledRule& rule, const std::string& message, const Place& place) {
    const FieldPath own = place.Path(root_);
    const FieldPath path = Shown(rule.blamed.empty() ? own : own / rule.blamed);
    const bool excused =
        judgement_.warnings != nullptr && !rule.is_transition() && place.IsExcused();
    FieldErrors excuses;
    FieldErrors& errors = excused ? excuses : judgement_.errors;
    const std::string& reason = rule.source.reason;
    if (reason == "FieldValueForbidden") {
      errors.Forbidden(path, message);
    } else if (reason == "FieldValueRequired") {
      errors.Required(path, message);
    } else if (reason == "FieldValueDuplicate") {
      errors.Duplicate(path, place.node.json_type);
    } else {
      errors.Invalid(path, place.node.json_type, message);
    }
    if (excused && judgement_.warnings->size() < FieldErrors::kMaxSize) {
      judgement_.warnings->push_back(excuses.begin()->ToString());
    }
  }

  const FieldPath& root_;
  const Judgement& judgement_;
};

}  // namespace

bool Judge(const RuleNode& node, const Value& value, const Value* old, const FieldPath& path,
           const Judgement& judgement) {
  return Walk(path, judgement).Visit({node, value, old});
}

}  // namespace keelson::cel
