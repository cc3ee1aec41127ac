// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/ledger.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "patch/ownership/fields_v1.h"
#include "patch/ownership/shape.h"

namespace keelson::ownership {
namespace {

constexpr std::size_t kMaxUpdaters = 10;
constexpr char kAncientChanges[] = "ancient-changes";

using Identity = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;

Identity IdentityOf(const Entry& entry) {
  const std::string_view version = entry.api_version();
  return {entry.manager(), entry.operation(), entry.operation() == kApply ? "" : version,
          entry.subresource()};
}

bool IsListedBefore(const Entry* a, const Entry* b) {
  const auto key = [](const Entry& entry) {
    return std::tuple(std::string_view(entry.operation()), entry.time().seconds(),
                      std::string_view(entry.manager()), std::string_view(entry.api_version()),
                      std::string_view(entry.subresource()));
  };
  return key(*a) < key(*b);
}

bool IsWellFormed(const Entry& entry) {
  return (entry.operation() == kApply || entry.operation() == kUpdate) &&
         !entry.api_version().empty() && entry.fields_type() == "FieldsV1";
}

// Returns whether anything was folded.
bool FoldAtomic(const Shape& shape, Place place, FieldSet::Builder& out) {
  bool folded = false;
  for (std::size_t i = 0; i < place.size(); ++i) {
    const Place child = place[i];
    const Shape inner = shape.After(child.step());
    const bool whole = child.size() != 0 && !inner.by_member() && !inner.by_item();
    const std::size_t opened = out.Open();
    if (whole || FoldAtomic(inner, child, out)) folded = true;
    out.Close(opened, child.step(), whole ? kMember : child.marks());
  }
  return folded;
}

}  // namespace

Entry MakeEntry(const std::string& manager, const char* operation, const std::string& api_version,
                const std::string& subresource) {
  Entry entry;
  entry.set_manager(manager.empty() ? "unknown" : manager);
  entry.set_operation(operation);
  entry.set_api_version(api_version);
  entry.set_fields_type("FieldsV1");
  if (!subresource.empty()) entry.set_subresource(subresource);
  return entry;
}

const FieldSet& Owner::fields() {
  if (fields_) return *fields_;
  return fields_.emplace(ParseFieldsV1(entry_.fields_v1().raw()).value_or(FieldSet()));
}

void Owner::set_fields(FieldSet fields) {
  fields_ = std::move(fields);
  replaced_ = true;
}

FieldSet Owner::FieldsAmong(const FieldSet& paths, Marks marks) {
  if (!fields_ && !MayOverlap(entry_.fields_v1().raw(), paths)) return {};
  return Intersection(fields(), paths, marks);
}

void Owner::Release(const FieldSet& paths) {
  const FieldSet lost = FieldsAmong(paths, kAnyMark);
  if (!lost.empty()) set_fields(Difference(fields(), lost));
}

Ledger::Ledger(const Entries& stored) {
  if (!std::all_of(stored.begin(), stored.end(), IsWellFormed)) return;
  owners_.reserve(static_cast<std::size_t>(stored.size()) + 1);
  for (const Entry& entry : stored) owners_.emplace_back(entry);
}

std::optional<Ledger> Ledger::FromClient(const Entries& sent) {
  Ledger ledger;
  std::set<Identity> seen;
  // Of entries with one identity, the last stays.
  for (auto entry = sent.rbegin(); entry != sent.rend(); ++entry) {
    std::optional<FieldSet> fields = ParseFieldsV1(entry->fields_v1().raw());
    if (!IsWellFormed(*entry) || !fields) return std::nullopt;
    if (!seen.insert(IdentityOf(*entry)).second) continue;
    ledger.owners_.emplace_back(*entry).set_fields(*std::move(fields));
  }
  return ledger;
}

Owner* Ledger::Find(const Entry& identity) {
  const auto found = std::ranges::find(
      owners_, IdentityOf(identity), [](const Owner& owner) { return IdentityOf(owner.entry()); });
  return found == owners_.end() ? nullptr : &*found;
}

Owner& Ledger::Ensure(const Entry& identity) {
  Owner* found = Find(identity);
  return found != nullptr ? *found : owners_.emplace_back(identity);
}

void Ledger::FollowSchema(const Kind& kind) {
  if (!kind.is_json()) return;  // A compiled schema never changes.
  const std::string version = kind.gvk.api_version();
  for (Owner& owner : owners_) {
    if (owner.entry().api_version() != version) continue;
    FieldSet::Builder out;
    if (FoldAtomic(Shape(kind), owner.fields().root(), out)) owner.set_fields(out.Finish());
  }
}

void Ledger::CapUpdaters() {
  if (owners_.size() <= kMaxUpdaters) return;
  std::vector<Owner*> updaters;
  for (Owner& owner : owners_) {
    if (!owner.applies() && !owner.fields().empty()) updaters.push_back(&owner);
  }
  std::ranges::sort(updaters, IsListedBefore, [](const Owner* owner) { return &owner->entry(); });
  std::map<std::string, std::vector<Owner*>> oldest;
  for (std::size_t i = 0, left = updaters.size(); i < updaters.size() && left > kMaxUpdaters; ++i) {
    std::vector<Owner*>& of_version = oldest[updaters[i]->entry().api_version()];
    if (!of_version.empty()) --left;
    of_version.push_back(updaters[i]);
  }
  // The entry that takes them may be there already, and newer than they are.
  for (Owner* owner : updaters) {
    if (owner->entry().manager() != kAncientChanges || !owner->entry().subresource().empty())
      continue;
    std::vector<Owner*>& merged = oldest[owner->entry().api_version()];
    if (merged.size() > 1 && std::ranges::count(merged, owner) == 0) merged.push_back(owner);
  }
  for (const auto& [version, merged] : oldest) {
    if (merged.size() < 2) continue;
    std::vector<const FieldSet*> sets;
    for (Owner* owner : merged) sets.push_back(&owner->fields());
    FieldSet all = Union(sets);
    for (Owner* owner : merged) owner->set_fields({});
    Owner& newest = *merged.back();
    newest.entry_.set_manager(kAncientChanges);
    newest.entry_.clear_subresource();
    newest.set_fields(std::move(all));
  }
}

Entries Ledger::Finish() && {
  Entries entries;
  for (Owner& owner : owners_) {
    if (owner.replaced_) {
      if (owner.fields().empty()) continue;
      owner.entry_.mutable_fields_v1()->set_raw(ToFieldsV1(owner.fields()));
    }
    entries.Add(std::move(owner.entry_));
  }
  std::sort(entries.pointer_begin(), entries.pointer_end(), IsListedBefore);
  return entries;
}

}  // namespace keelson::ownership
