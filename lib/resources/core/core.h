// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

absl::Status AddComponentStatuses(Catalog& catalog);
absl::Status AddEvents(Catalog& catalog);
absl::Status AddPersistentVolumes(Catalog& catalog);
absl::Status AddNamespaces(Catalog& catalog);
// Needs the pods and the disruption budgets.
absl::Status AddEviction(Catalog& catalog);
absl::Status AddPods(Catalog& catalog);
// The `proxy` of services, pods and nodes. Needs those, and the endpoints.
absl::Status AddProxies(Catalog& catalog);
// The `log`, `exec`, `attach` and `portforward` of pods. Needs those, and the nodes.
absl::Status AddPodConnectors(Catalog& catalog);

}  // namespace keelson::resources
