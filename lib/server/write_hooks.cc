// SPDX-License-Identifier: Apache-2.0
#include "server/write_hooks.h"

#include <stdexcept>
#include <string>
#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace {

// A write's two objects in the stored version.
class StoredPair {
 public:
  StoredPair(const Scheme& scheme, const GroupVersionKind& stored, const Object& object,
             const Object* old)
      : scheme_(scheme), object_(Convert(object, stored)), converted_(object_) {
    if (old != nullptr) old_ = Convert(*old, stored);
  }

  bool ok() const { return ok_; }
  Object& object() { return object_; }
  const Object* old() const { return old_.empty() ? nullptr : &old_; }

  // If a hook has edited the object.
  absl::Status CopyBackTo(Object& own) const {
    if (Equal(object_, converted_)) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(own, scheme_.Convert(object_, own.gvk()));
    return absl::OkStatus();
  }

 private:
  Object Convert(const Object& own, const GroupVersionKind& stored) {
    absl::StatusOr<Object> result = scheme_.Convert(own, stored);
    ok_ = ok_ && result.ok();
    if (!result.ok()) return {};
    scheme_.Default(*result);
    return *std::move(result);
  }

  const Scheme& scheme_;
  bool ok_ = true;
  Object object_;
  const Object converted_;
  Object old_;
};

void ShowStoredToEditors(const Scheme& scheme, const GroupVersionKind& stored,
                         rest::WriteRules& rules) {
  if (rules.reserve) {
    rules.reserve = [scheme, stored, hook = rules.reserve](
                        const rest::Call& call, Object& object, const Object* old,
                        bool dry_run) -> absl::StatusOr<rest::Settle> {
      StoredPair pair(scheme, stored, object, old);
      if (!pair.ok()) return rest::Settle();
      KEELSON_ASSIGN_OR_RETURN(rest::Settle settle, hook(call, pair.object(), pair.old(), dry_run));
      absl::Status copied = pair.CopyBackTo(object);
      if (copied.ok()) return settle;
      if (settle) settle(rest::WriteOutcome::kAborted);
      return copied;
    };
  }
  if (rules.prepare) {
    rules.prepare = [scheme, stored, hook = rules.prepare](const rest::Call& call, Object& object,
                                                           const Object* old) {
      StoredPair pair(scheme, stored, object, old);
      if (!pair.ok()) return;
      hook(call, pair.object(), pair.old());
      absl::Status copied = pair.CopyBackTo(object);
      // The hook has no other way to fail its write.
      if (!copied.ok()) throw std::runtime_error(std::string(copied.message()));
    };
  }
}

}  // namespace

void ValidateRulesLast(const cel::RuleSet& rules, ResourceDefinition& definition) {
  const auto wrap = [&](rest::WriteRules& write) {
    write.validate = [rules, first = std::move(write.validate)](
                         const rest::Call& call, const Object& object, const Object* old,
                         FieldErrors& errors) {
      if (first) first(call, object, old, errors);
      for (const std::string& warning : rules.Validate(call.ctx, object, old, errors)) {
        call.Warn(warning);
      }
    };
  };
  wrap(definition.strategy.write);
  if (definition.status) wrap(definition.status->write);
}

rest::WriteRules HooksInVersion(rest::WriteRules rules, const Scheme& scheme,
                                const GroupVersionKind& stored) {
  ShowStoredToEditors(scheme, stored, rules);
  if (rules.check) {
    rules.check = [scheme, stored, hook = rules.check](const rest::Call& call, const Object& object,
                                                       const Object* old) {
      StoredPair pair(scheme, stored, object, old);
      return pair.ok() ? hook(call, pair.object(), pair.old()) : absl::OkStatus();
    };
  }
  if (rules.raises_generation) {
    rules.raises_generation = [scheme, stored, hook = rules.raises_generation](const Object& object,
                                                                               const Object& old) {
      StoredPair pair(scheme, stored, object, &old);
      return pair.ok() && hook(pair.object(), *pair.old());
    };
  }
  if (rules.validate) {
    rules.validate = [scheme, stored, hook = rules.validate](
                         const rest::Call& call, const Object& object, const Object* old,
                         FieldErrors& errors) {
      StoredPair pair(scheme, stored, object, old);
      if (pair.ok()) hook(call, pair.object(), pair.old(), errors);
    };
  }
  return rules;
}

}  // namespace keelson
