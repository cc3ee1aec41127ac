// SPDX-License-Identifier: Apache-2.0
//
// What every namespace is given: the service account `default`, and the ConfigMap kube-root-ca.crt.
#pragma once

#include "keelson/controller/manager.h"
#include "keelson/controllers/builtin.h"
#include "keelson/controllers/feed.h"

namespace keelson::controllers {

// Names the namespace in which one of the two has gone or changed. With that, their controllers
// need no cache of service accounts or ConfigMaps.
struct FurnishingNews final : MetadataObserver {
  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Removed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Synced() override {}

  ExternalTrigger of_account;
  ExternalTrigger of_root_ca;
};

void AddDefaultAccounts(Manager& manager, const ControllerOptions& options,
                        const FurnishingNews& news);
void AddRootCaPublisher(Manager& manager, const BuiltinControllerOptions& options,
                        const FurnishingNews& news);

}  // namespace keelson::controllers
