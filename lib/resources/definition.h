// SPDX-License-Identifier: Apache-2.0
//
// Spells out a built-in resource in terms of its own type:
//
//   Builtin<Lease>().CreateOnUpdate().Validate(ValidateLease).Name().Column("Holder", Holder).Age()
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "keelson/rules/field.h"
#include "keelson/server/resource.h"

namespace keelson::resources {

// The part of Builtin<T> that is the same for every T.
class BuiltinBase {
 public:
  using Cell = std::function<Value(const Object&, absl::Time now)>;

  // For what has no shorthand.
  ResourceDefinition& definition() { return definition_; }
  operator ResourceDefinition() const;

 protected:
  explicit BuiltinBase(const Kind& kind);
  void AddColumn(rest::Column column, Cell cell);
  void AddNameColumn();
  void AddAgeColumn();
  rest::WriteRules& status_rules();

  ResourceDefinition definition_;

 private:
  std::vector<Cell> cells_;
};

// In the hooks, `old` is null for a creation.
template <MessageType T>
class Builtin : public BuiltinBase {
 public:
  using Preparer = std::function<void(T& object, const T* old)>;
  using Validator = std::function<void(const T& object, const T* old, const rules::Field& root)>;
  using Warner = std::function<void(const T& object, const T* old, const rest::Call& call)>;

  Builtin() : BuiltinBase(KindOf<T>()) {}

  Builtin& Names(NameRule rule) {
    definition_.strategy.name_rule = rule;
    return *this;
  }
  // Where kube-apiserver's key is not the plural.
  Builtin& StoredUnder(std::string prefix) {
    definition_.strategy.storage.prefix = std::move(prefix);
    return *this;
  }
  // The beta in which kube-apiserver went on storing it for one release after v1.
  Builtin& FormerVersion(std::string version) {
    definition_.strategy.storage.former_version = std::move(version);
    return *this;
  }
  Builtin& CreateOnUpdate() {
    definition_.strategy.write.create_on_update = true;
    return *this;
  }
  // Of the status too.
  Builtin& RequireVersionOnUpdate() {
    definition_.strategy.write.unconditional_update = false;
    return *this;
  }
  Builtin& ReturnDeleted() {
    definition_.strategy.deletion.return_object = true;
    return *this;
  }

  Builtin& Prepare(Preparer hook) {
    definition_.strategy.write.prepare = Erase(std::move(hook));
    return *this;
  }
  Builtin& Generation(bool (*changed)(const T& object, const T& old)) {
    definition_.strategy.write.raises_generation = [changed](const Object& now, const Object& old) {
      return changed(now.As<T>(), old.As<T>());
    };
    return *this;
  }
  Builtin& GenerationFollowsSpec() {
    return Generation([](const T& now, const T& old) { return !Equal(now.spec(), old.spec()); });
  }
  // Beside the metadata's rules and the declared ones. `warn` runs only if all of them hold.
  Builtin& Validate(Validator hook, Warner warn = nullptr) {
    definition_.strategy.write.validate = Erase(std::move(hook), std::move(warn));
    return *this;
  }

  // Adds the `status` subresource.
  Builtin& Status(Validator validate = nullptr, Preparer prepare = nullptr, Warner warn = nullptr) {
    status_rules().validate = Erase(std::move(validate), std::move(warn));
    if (prepare) status_rules().prepare = Erase(std::move(prepare));
    return *this;
  }

  Builtin& Selectable(std::string path, std::string (*value)(const T&)) {
    definition_.strategy.fields.push_back(
        {std::move(path), [value](const Object& object) { return value(object.As<T>()); }});
    return *this;
  }

  // The table's columns, in order. `cell` takes the object, and the time if it needs that.
  Builtin& Name() {
    AddNameColumn();
    return *this;
  }
  Builtin& Age() {
    AddAgeColumn();
    return *this;
  }
  Builtin& Column(rest::Column column, Value (*cell)(const T&)) {
    AddColumn(std::move(column), [cell](const Object& o, absl::Time) { return cell(o.As<T>()); });
    return *this;
  }
  Builtin& Column(rest::Column column, Value (*cell)(const T&, absl::Time now)) {
    AddColumn(std::move(column),
              [cell](const Object& o, absl::Time now) { return cell(o.As<T>(), now); });
    return *this;
  }

 private:
  static const T* Typed(const Object* old) { return old != nullptr ? &old->As<T>() : nullptr; }

  static auto Erase(Preparer hook) {
    return [prepare = std::move(hook)](const rest::Call&, Object& object, const Object* old) {
      prepare(object.As<T>(), Typed(old));
    };
  }
  static auto Erase(Validator hook, Warner warner) {
    return
        [validate = std::move(hook), warn = std::move(warner)](
            const rest::Call& call, const Object& object, const Object* old, FieldErrors& errors) {
          if (validate) validate(object.As<T>(), Typed(old), rules::Field(errors));
          if (warn && errors.empty()) warn(object.As<T>(), Typed(old), call);
        };
  }
};

// Columns of each type, and one that only `-o wide` shows.
inline rest::Column Text(std::string name) { return {.name = std::move(name)}; }
inline rest::Column Integer(std::string name) { return {std::move(name), "integer"}; }
inline rest::Column Boolean(std::string name) { return {std::move(name), "boolean"}; }
inline rest::Column Wide(std::string name) { return {.name = std::move(name), .priority = 1}; }

// What cells have in common. Each gives "<none>" for nothing.
std::string OrNone(std::string text);
std::string FormatLabels(const StringMap& labels);
std::string FormatSelector(const meta::v1::LabelSelector& selector);

}  // namespace keelson::resources
