// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/apply.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/excerpt.h"
#include "patch/ownership/compare.h"
#include "patch/ownership/configuration.h"
#include "patch/ownership/conflicts.h"
#include "patch/ownership/last_applied.h"
#include "patch/ownership/ledger.h"
#include "patch/ownership/versions.h"

namespace keelson {
namespace ownership {
namespace {

// Kubernetes gives these no reason.
absl::Status UnfitConfigurationError(const Kind& kind, const Value& metadata,
                                     const absl::Status& fault) {
  meta::v1::Status status = ToApiStatus(InternalError(""));
  status.clear_reason();
  status.clear_details();
  status.set_message(Cat(
      "failed to create typed patch object (", Abbreviate(metadata["namespace"].as_string()), "/",
      Abbreviate(metadata["name"].as_string()), "; ", kind.gvk.ToString(), "): ", fault.message()));
  return FromApiStatus(status);
}

absl::Status CheckApplicable(const Kind& kind, const Value& configuration) {
  const std::string& api_version = configuration["apiVersion"].as_string();
  const std::string& name = configuration["kind"].as_string();
  if (api_version != kind.gvk.api_version() || name != kind.gvk.kind) {
    return BadRequestError(Cat(
        "invalid object type: ", Abbreviate(GroupVersionKind::From(api_version, name).ToString()),
        "; this URL takes ", kind.gvk.ToString()));
  }
  if (configuration["metadata"]["managedFields"].is_array()) {
    return BadRequestError("metadata.managedFields must be nil");
  }
  const absl::Status fault = CheckConfiguration(Shape(kind), configuration);
  return fault.ok() ? fault : UnfitConfigurationError(kind, configuration["metadata"], fault);
}

// One write's effect on the owners of an object.
// Whether a path leads through an item of a keyed list that has none of the keys.
bool HasKeylessItem(Place place) {
  for (std::size_t i = 0; i < place.size(); ++i) {
    if (place[i].step() == Step{'k', "{}"} || HasKeylessItem(place[i])) return true;
  }
  return false;
}

class Write {
 public:
  Write(const Kind& kind, const FieldManager& manager, Ledger ledger)
      : kind_(kind),
        manager_(manager),
        versions_(kind, manager),
        ignored_(IgnoredFields(manager.ignored_fields)),
        ledger_(std::move(ledger)) {
    ledger_.FollowSchema(kind);
  }

  // Changes nothing if the objects cannot be converted to the request's version.
  void Update(const std::string& name, const Object* live, const Object& object) {
    absl::StatusOr<FieldSet> changes = versions_.Changes(kind_, live, object, ignored_);
    if (!changes.ok()) return;
    ChangesByVersion all{live, object, *std::move(changes)};
    if (HasKeylessItem(all.own.root()) || !ConvertForOwners(all).ok()) {
      ledger_ = Ledger();  // Nothing can tell what each has lost.
      return;
    }
    if (all.own.empty()) return;
    for (Owner& owner : ledger_.owners()) owner.Release(ChangesFor(owner, all));
    FieldSet taken = Marked(all.own, kMember);
    if (taken.empty()) return;
    Owner& self = ledger_.Ensure(MakeEntry(name, kUpdate, versions_.own(), manager_.subresource));
    self.set_fields(self.fields().empty() ? std::move(taken) : Union(self.fields(), taken));
    Stamp(self);
  }

  absl::StatusOr<Object> Apply(const Object* stored, const Value& configuration, bool force) {
    Object storage;
    KEELSON_ASSIGN_OR_RETURN(const Object* live, versions_.As(kind_, stored, storage));
    if (live != nullptr && ledger_.owners().empty()) Update("before-first-apply", nullptr, *live);
    const Value before = live != nullptr ? ContentOf(*live) : ContentOf(kind_.New());
    Value after = before;
    MergeInto(Shape(kind_), after, configuration);

    Owner& self =
        ledger_.Ensure(MakeEntry(manager_.name, kApply, versions_.own(), manager_.subresource));
    const FieldSet previous = InOwnVersion(self.fields(), self.entry().api_version(), after);
    self.mutable_entry().set_api_version(versions_.own());
    self.set_fields(FieldsOf(Shape(kind_), configuration, ignored_));
    if (!previous.empty()) RemoveUnowned(previous, after);

    absl::StatusOr<Object> object = FromValue(after, kind_);
    if (!object.ok())
      return UnfitConfigurationError(kind_, configuration["metadata"], object.status());
    ChangesByVersion all{live, *object, Compare(kind_, before, after, ignored_)};
    KEELSON_RETURN_IF_ERROR(ConvertForOwners(all));
    if (!force) KEELSON_RETURN_IF_ERROR(CheckConflicts(self, all, before));
    for (Owner& owner : ledger_.owners()) {
      if (&owner != &self) owner.Release(ChangesFor(owner, all));
    }
    if (after != before) Stamp(self);
    return object;
  }

  Ledger& ledger() { return ledger_; }

 private:
  // What a write changes, in the request's version and in those that have been asked for.
  struct ChangesByVersion {
    const Object* before;
    const Object& after;
    FieldSet own;
    std::map<const Kind*, FieldSet> others;
  };

  const FieldSet& ChangesFor(const Owner& owner, ChangesByVersion& all) const {
    const Kind* version = versions_.Other(owner.entry().api_version());
    if (version == nullptr) return all.own;
    const auto [found, fresh] = all.others.try_emplace(version);
    if (fresh) {
      found->second =
          versions_.Changes(*version, all.before, all.after, ignored_).value_or(all.own);
    }
    return found->second;
  }

  absl::Status ConvertForOwners(ChangesByVersion& all) {
    if (!manager_.convert) return absl::OkStatus();
    for (const Owner& owner : ledger_.owners()) ChangesFor(owner, all);
    return versions_.failure();
  }

  FieldSet InOwnVersion(const FieldSet& fields, const std::string& api_version,
                        const Value& content) const {
    const Kind* version = versions_.Other(api_version);
    return version == nullptr ? fields
                              : versions_.Translate(fields, *version, content).value_or(fields);
  }

  void RemoveUnowned(const FieldSet& previous, Value& content) {
    std::vector<const FieldSet*> owned;
    std::map<std::string, std::vector<const FieldSet*>> foreign;
    for (Owner& owner : ledger_.owners()) {
      const std::string& version = owner.entry().api_version();
      (versions_.Other(version) == nullptr ? owned : foreign[version]).push_back(&owner.fields());
    }
    std::vector<FieldSet> translated;
    translated.reserve(foreign.size());
    for (const auto& [version, sets] : foreign) {
      owned.push_back(&translated.emplace_back(InOwnVersion(Union(sets), version, content)));
    }
    Prune(Shape(kind_), content, previous, owned);
  }

  absl::Status CheckConflicts(const Owner& self, ChangesByVersion& all, const Value& live) {
    const FieldSet inherited =
        manager_.name == kKubectlManager ? UnchangedSinceLastApplied(kind_, live) : FieldSet();
    std::vector<Conflict> conflicts;
    for (Owner& owner : ledger_.owners()) {
      if (&owner == &self) continue;
      FieldSet fields = Difference(owner.FieldsAmong(ChangesFor(owner, all), kMember), inherited);
      if (!fields.empty()) conflicts.push_back({&owner.entry(), std::move(fields)});
    }
    return conflicts.empty() ? absl::OkStatus() : ApplyConflictError(conflicts);
  }

  void Stamp(Owner& owner) const {
    if (manager_.time == absl::InfinitePast()) return;
    *owner.mutable_entry().mutable_time() = MakeTime(manager_.time);
  }

  const Kind& kind_;
  const FieldManager& manager_;
  const Versions versions_;
  const FieldSet ignored_;
  Ledger ledger_;
};

bool IsSameEntry(const Entry& a, const Entry& b) {
  return a.fields_v1().raw() == b.fields_v1().raw() && a.manager() == b.manager() &&
         a.operation() == b.operation() && a.api_version() == b.api_version() &&
         a.subresource() == b.subresource() && a.fields_type() == b.fields_type() &&
         a.time().seconds() == b.time().seconds();
}

// The entries that an update starts from.
Ledger StartingLedger(const Entries& stored, const Entries& sent) {
  if (sent.empty() ||
      std::equal(sent.begin(), sent.end(), stored.begin(), stored.end(), IsSameEntry)) {
    return Ledger(stored);
  }
  if (sent.size() == 1 && IsSameEntry(sent[0], Entry::default_instance())) return {};
  std::optional<Ledger> ledger = Ledger::FromClient(sent);
  return ledger ? *std::move(ledger) : Ledger(stored);
}

const Entries& EntriesOf(const Object* object) {
  return (object != nullptr ? object->metadata() : ObjectMeta::default_instance()).managed_fields();
}

}  // namespace
}  // namespace ownership

absl::StatusOr<Object> ServerSideApply(const Kind& kind, const Object* live,
                                       const Value& configuration, const FieldManager& manager,
                                       bool force) {
  KEELSON_RETURN_IF_ERROR(ownership::CheckApplicable(kind, configuration));
  ownership::Write write(kind, manager, ownership::Ledger(ownership::EntriesOf(live)));
  KEELSON_ASSIGN_OR_RETURN(Object object, write.Apply(live, configuration, force));
  if (ObjectMeta* metadata = object.mutable_metadata()) {
    *metadata->mutable_managed_fields() = std::move(write.ledger()).Finish();
    if (manager.name == ownership::kKubectlManager) {
      ownership::RefreshLastApplied(configuration, *metadata);
    }
  }
  return object;
}

void RecordUpdate(const Kind& kind, const Object* live, Object& object,
                  const FieldManager& manager) {
  ObjectMeta* metadata = object.mutable_metadata();
  if (metadata == nullptr) return;
  ownership::Entries sent;
  sent.Swap(metadata->mutable_managed_fields());
  if (!manager.subresource.empty()) sent.Clear();
  ownership::Ledger ledger = ownership::StartingLedger(ownership::EntriesOf(live), sent);
  if (live != nullptr && ledger.owners().empty()) return;
  ownership::Write write(kind, manager, std::move(ledger));
  write.Update(manager.name, live, object);
  write.ledger().CapUpdaters();
  *metadata->mutable_managed_fields() = std::move(write.ledger()).Finish();
}

bool HasWellFormedOwners(const ObjectMeta& metadata) {
  return ownership::Ledger::FromClient(metadata.managed_fields()).has_value();
}

}  // namespace keelson
