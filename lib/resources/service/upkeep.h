// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "resources/catalog.h"
#include "resources/service/allocation.h"

namespace keelson::resources {

// Adds the tasks that, at start and from then on, keep the default ServiceCIDR and the Service
// `default/kubernetes` in place, and the stored claims in step with the stored Services.
void AddServiceUpkeep(Catalog& catalog, std::shared_ptr<const ServiceAllocation> allocation);

}  // namespace keelson::resources
