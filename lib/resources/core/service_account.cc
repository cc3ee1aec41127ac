// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"

namespace keelson::resources {
namespace {

using core::v1::ServiceAccount;

void KeepOnlySecretNames(ServiceAccount& account, const ServiceAccount*) {
  for (core::v1::ObjectReference& secret : *account.mutable_secrets()) {
    core::v1::ObjectReference named;
    named.set_name(secret.name());
    secret = std::move(named);
  }
}

void WarnOfAccount(const ServiceAccount& account, const ServiceAccount* old,
                   const rest::Call& call) {
  constexpr char kEnforce[] = "kubernetes.io/enforce-mountable-secrets";
  if (account.metadata().annotations().contains(kEnforce) &&
      (old == nullptr || !old->metadata().annotations().contains(kEnforce))) {
    call.Warn(Cat("metadata.annotations[", kEnforce,
                  "]: deprecated in v1.32+; keep secrets apart with namespaces"));
  }
}

}  // namespace

ResourceDefinition DefineServiceAccounts() {
  return Resource<ServiceAccount>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.prepare = KeepOnlySecretNames, .warn = WarnOfAccount},
      .table = {NameColumn(),
                {{"Secrets"}, [](const ServiceAccount& account) { return account.secrets_size(); }},
                AgeColumn()},
  };
}

}  // namespace keelson::resources
