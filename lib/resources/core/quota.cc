// SPDX-License-Identifier: Apache-2.0
#include "api/core/quota.h"

#include <set>

#include "base/strings.h"
#include "keelson/quota/holds.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"

namespace keelson::resources {
namespace {

using core::v1::ResourceQuota;

// "cpu: 1/4, pods: 0/10", of the limits or of all the rest.
std::string FormatQuotaUse(const core::v1::ResourceQuotaStatus& status, bool limits) {
  std::set<std::string> names;
  for (const auto& [name, amount] : status.hard()) {
    if (name.starts_with("limits.") == limits) names.insert(name);
  }
  std::string text;
  for (const std::string& name : names) {
    const auto used = status.used().find(name);
    Append(text, text.empty() ? "" : ", ", name, ": ",
           used == status.used().end() ? "0" : rules::AmountOf(used->second).ToString(), "/",
           rules::AmountOf(status.hard().at(name)).ToString());
  }
  return text;
}

void KeepQuotaHolds(ResourceQuota& sent, const ResourceQuota* old) {
  quota::CopyHolds(old != nullptr ? old->metadata() : ObjectMeta::default_instance(),
                   *sent.mutable_metadata());
}

}  // namespace

absl::Status AddResourceQuotas(Catalog& catalog) {
  return catalog.Add(Resource<ResourceQuota>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.prepare = KeepQuotaHolds, .validate = rules::ValidateQuota},
      .status = {.validate = rules::ValidateQuotaStatus},
      .table = {NameColumn(),
                {{"Request"},
                 [](const ResourceQuota& q) { return FormatQuotaUse(q.status(), false); }},
                {{"Limit"},
                 [](const ResourceQuota& q) { return FormatQuotaUse(q.status(), true); }},
                AgeColumn()},
  });
}

}  // namespace keelson::resources
