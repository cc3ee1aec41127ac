// SPDX-License-Identifier: Apache-2.0
#include "controllers/accounts/furnishing.h"

#include <string>
#include <utility>

#include "controllers/common/synced.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/controller/events.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/diff.h"

namespace keelson::controllers {
namespace {

constexpr char kRootCaName[] = "kube-root-ca.crt";

bool IsCoreObject(const GroupKind& kind, const ObjectMeta& metadata, std::string_view wanted_kind,
                  std::string_view name) {
  return kind.kind == wanted_kind && kind.group.empty() && metadata.name() == name;
}

absl::Status EnsureDefaultAccount(const Context& ctx, const Client& client,
                                  const std::string& home) {
  const Api<core::v1::ServiceAccount> accounts(client, home);
  absl::Status found = accounts.Get(ctx, "default").status();
  if (!IsNotFound(found)) return found;
  core::v1::ServiceAccount account;
  account.mutable_metadata()->set_name("default");
  return accounts.Create(ctx, std::move(account)).status();
}

// Starts from an empty message where there is none.
core::v1::ConfigMap WithRootCa(core::v1::ConfigMap map, const std::string& pem) {
  if (pem.empty() && map.has_metadata()) return map;
  map.mutable_metadata()->set_name(kRootCaName);
  map.mutable_metadata()->mutable_annotations()->insert(
      {"kubernetes.io/description", "The authority that vouches for this cluster's API server."});
  map.clear_data();
  (*map.mutable_data())["ca.crt"] = pem;
  return map;
}

absl::Status PublishRootCa(const Context& ctx, const Client& client, const std::string& home,
                           const std::string& pem) {
  const Api<core::v1::ConfigMap> maps(client, home);
  const absl::StatusOr<core::v1::ConfigMap> stored = maps.Get(ctx, kRootCaName);
  if (IsNotFound(stored.status())) return maps.Create(ctx, WithRootCa({}, pem)).status();
  if (!stored.ok()) return stored.status();
  core::v1::ConfigMap wanted = WithRootCa(*stored, pem);
  return Equal(wanted, *stored) ? absl::OkStatus() : maps.Update(ctx, std::move(wanted)).status();
}

using Furnish = std::function<absl::Status(const Context&, const std::string& home)>;

Controller<core::v1::Namespace> Furnisher(const Client& client, const std::string& name,
                                          const ControllerOptions& options, Furnish furnish) {
  const auto reconcile = [events = EventRecorder(client, name), give = std::move(furnish)](
                             const Context& ctx, const core::v1::Namespace& home) {
    if (home.metadata().has_deletion_timestamp()) return absl::StatusOr<Next>(Next::OnChange());
    const absl::Status given = give(ctx, home.metadata().name());
    if (!given.ok() && !IsOvertaken(given) && !ctx.done()) {
      events.Warning(ctx, home, "FailedCreate", std::string(given.message()));
    }
    return UnlessOvertaken(given);
  };
  return {name, options, reconcile};
}

}  // namespace

void FurnishingNews::Changed(const GroupKind& kind, const ObjectMeta& metadata) {
  if (IsCoreObject(kind, metadata, "ConfigMap", kRootCaName)) {
    of_root_ca.Fire({"", metadata.namespace_()});
  }
}

void FurnishingNews::Removed(const GroupKind& kind, const ObjectMeta& metadata) {
  Changed(kind, metadata);
  if (IsCoreObject(kind, metadata, "ServiceAccount", "default")) {
    of_account.Fire({"", metadata.namespace_()});
  }
}

void AddDefaultAccounts(Manager& manager, const ControllerOptions& options,
                        const FurnishingNews& news) {
  const auto furnish = [client = manager.client()](const Context& ctx, const std::string& home) {
    return EnsureDefaultAccount(ctx, client, home);
  };
  manager.Add(Furnisher(manager.client(), "serviceaccount-controller", options, furnish)
                  .TriggeredBy(news.of_account));
}

void AddRootCaPublisher(Manager& manager, const BuiltinControllerOptions& options,
                        const FurnishingNews& news) {
  const auto furnish = [client = manager.client(), pem = options.root_ca](const Context& ctx,
                                                                          const std::string& home) {
    return PublishRootCa(ctx, client, home, pem ? pem() : "");
  };
  manager.Add(
      Furnisher(manager.client(), "root-ca-cert-publisher", {.workers = options.workers}, furnish)
          .TriggeredBy(news.of_root_ca)
          .TriggeredBy(options.root_ca_changed));
}

}  // namespace keelson::controllers
