// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/projection.h"

#include <map>
#include <tuple>
#include <utility>

#include "patch/ownership/ledger.h"

namespace keelson {
namespace {

using ownership::Entry;
using ownership::FieldSet;
using ownership::kMember;
using ownership::Ledger;
using ownership::Owner;

// An identity without its version, which differs between the view and the parent.
std::tuple<std::string, std::string, std::string> WriterOf(const Entry& entry) {
  return {entry.manager(), entry.operation(), entry.subresource()};
}

// The field in the version that the owner wrote.
FieldSet PathFor(const Owner& owner, const VersionedField& field) {
  if (field.elsewhere != nullptr) {
    const auto found = field.elsewhere->find(owner.entry().api_version());
    if (found != field.elsewhere->end()) return FieldSet::OfPath(found->second);
  }
  return FieldSet::OfPath(field.path);
}

}  // namespace

void ProjectOwners(const ObjectMeta& parent, const VersionedField& field,
                   const VersionedField& shown, ObjectMeta& view) {
  Ledger ledger(parent.managed_fields());
  for (Owner& owner : ledger.owners()) {
    const bool owns = !owner.FieldsAmong(PathFor(owner, field), kMember).empty();
    owner.set_fields(owns ? FieldSet::OfPath(shown.path) : FieldSet());
    owner.mutable_entry().set_api_version(shown.api_version);
  }
  *view.mutable_managed_fields() = std::move(ledger).Finish();
}

void AdoptOwners(const ObjectMeta& view, const VersionedField& shown, const VersionedField& field,
                 ObjectMeta& parent) {
  const FieldSet shown_path = FieldSet::OfPath(shown.path);
  std::map<std::tuple<std::string, std::string, std::string>, const Entry*> holders;
  Ledger of_view(view.managed_fields());
  for (Owner& owner : of_view.owners()) {
    if (owner.FieldsAmong(shown_path, kMember).empty()) continue;
    holders.emplace(WriterOf(owner.entry()), &owner.entry());
  }

  Ledger ledger(parent.managed_fields());
  for (Owner& owner : ledger.owners()) {
    const FieldSet path = PathFor(owner, field);
    const auto holder = holders.find(WriterOf(owner.entry()));
    if (holder == holders.end() || owner.FieldsAmong(path, kMember).empty()) {
      owner.Release(path);
    } else {
      holders.erase(holder);
    }
  }
  for (const auto& [writer, entry] : holders) {
    // As in Kubernetes, the time stays behind in the view.
    Owner& owner = ledger.Ensure(ownership::MakeEntry(entry->manager(), entry->operation().c_str(),
                                                      field.api_version, entry->subresource()));
    owner.set_fields(Union(owner.fields(), FieldSet::OfPath(field.path)));
  }
  *parent.mutable_managed_fields() = std::move(ledger).Finish();
}

}  // namespace keelson
