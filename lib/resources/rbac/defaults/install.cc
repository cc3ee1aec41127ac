// SPDX-License-Identifier: Apache-2.0
//
// Every new server, and so every test's Env, makes well over a hundred roles and bindings. They go
// to the storage as bytes that are mostly encoded once, and not through their stores.
#include <atomic>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "resources/rbac/defaults/adoption.h"
#include "resources/rbac/defaults/objects.h"
#include "resources/rbac/rbac.h"

namespace keelson::resources {
namespace {

// A storage that takes longer than this for the first few writes syncs a disk for each, and shares
// one sync among those that come together.
constexpr std::size_t kTrialWrites = 4;
constexpr absl::Duration kSlowTrial = absl::Microseconds(200);
constexpr int kConcurrentWrites = 16;

struct MissingObject {
  std::string key;
  std::string value;
};

// What is stored of one kind.
struct StoredDefaults {
  std::set<std::string> keys;  // As DefaultObject::key.
  // Then kube-apiserver keeps them, and a value in plain text must not join them.
  bool encrypted = false;
};

absl::StatusOr<StoredDefaults> NoteMissing(const Context& ctx, const RegistryOptions& options,
                                           const Kind& kind, std::vector<MissingObject>& missing) {
  const std::string prefix = Cat(options.key_root(), kind.plural, "/");
  KEELSON_ASSIGN_OR_RETURN(
      const Storage::Page page,
      options.storage->Range(ctx, {.prefix = kind.namespaced ? prefix + "kube-" : prefix}));
  StoredDefaults stored;
  for (const RecordPtr& record : page.records) {
    stored.keys.insert(record->key.substr(prefix.size()));
    stored.encrypted |= IsEncryptedAtRest(record->value);
  }
  const absl::Time now = options.clock->Now();
  for (const DefaultObject& each : DefaultObjects(kind)) {
    if (stored.encrypted || stored.keys.contains(each.key)) continue;
    missing.push_back({prefix + each.key, each.Pack(now)});
  }
  return stored;
}

absl::Status StoreMissing(const Context& ctx, Storage& storage,
                          std::vector<MissingObject> missing) {
  std::atomic<std::size_t> next = 0;
  const auto store = [&](std::size_t most) {
    for (; most > 0; --most) {
      const std::size_t index = next++;
      if (index >= missing.size()) break;
      MissingObject& object = missing[index];
      absl::Status status = storage.Put(ctx, object.key, std::move(object.value), {}).status();
      if (!status.ok() && !IsAlreadyExists(status)) return status;
    }
    return absl::OkStatus();
  };
  const absl::Time start = absl::Now();
  KEELSON_RETURN_IF_ERROR(store(kTrialWrites));
  if (next >= missing.size() || absl::Now() - start < kSlowTrial) return store(missing.size());

  std::vector<absl::Status> results(kConcurrentWrites);
  std::vector<std::jthread> writers;
  writers.reserve(results.size());
  for (absl::Status& result : results) {
    writers.emplace_back(
        [&, own = &result] { *own = Guarded([&] { return store(missing.size()); }); });
  }
  writers.clear();
  for (const absl::Status& result : results) KEELSON_RETURN_IF_ERROR(result);
  return absl::OkStatus();
}

absl::Status InstallDefaultRoles(const Context& ctx, const RegistryOptions& options,
                                 Store& cluster_roles, RoleAggregator* aggregator) {
  std::vector<MissingObject> missing;
  KEELSON_ASSIGN_OR_RETURN(const StoredDefaults found,
                           NoteMissing(ctx, options, KindOf<rbac::v1::ClusterRole>(), missing));
  for (const Kind* kind : {&KindOf<rbac::v1::ClusterRoleBinding>(), &KindOf<rbac::v1::Role>(),
                           &KindOf<rbac::v1::RoleBinding>()}) {
    KEELSON_RETURN_IF_ERROR(NoteMissing(ctx, options, *kind, missing).status());
  }
  const bool has_roles = !found.keys.empty() && !found.encrypted;
  // A storage that has this one has been through here before.
  if (has_roles && !found.keys.contains("system:controller:clusterrole-aggregation-controller")) {
    KEELSON_RETURN_IF_ERROR(AdoptPlainRoles(ctx, cluster_roles));
  }
  KEELSON_RETURN_IF_ERROR(StoreMissing(ctx, *options.storage, std::move(missing)));
  if (has_roles && aggregator != nullptr) aggregator->Run(ctx);
  return absl::OkStatus();
}

}  // namespace

void AddDefaultRoles(Catalog& catalog, std::shared_ptr<RoleAggregator> aggregator) {
  catalog.assembly().startup.push_back(
      {"default roles",
       [options = catalog.assembly().registry.options(),
        roles = catalog.Find<rbac::v1::ClusterRole>(),
        kept = std::move(aggregator)](const Context& ctx, const auto&) {
         return InstallDefaultRoles(ctx, options, *roles, kept.get());
       },
       /*can_wait_for_room=*/true});
}

}  // namespace keelson::resources
