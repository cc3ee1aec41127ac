// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "keelson/webhook/resolver.h"
#include "resources/apiregistration/api_service.h"

namespace keelson::resources {

// The Services behind APIServices, and their endpoints. A copyable, thread-safe handle.
class BackingServices {
 public:
  explicit BackingServices(const Catalog& catalog);

  // Why that port has no backend, if the stored objects show it.
  absl::StatusOr<std::optional<Availability>> FindFault(
      const Context& ctx, const webhook::ServiceReference& reference) const;

  // Of the changes, from now on, to all that FindFault reads for it. They are not started.
  absl::StatusOr<std::vector<std::unique_ptr<rest::Watch>>> Watch(const Context& ctx,
                                                                  const ObjectKey& service) const;

 private:
  absl::StatusOr<bool> HasEndpoints(const rest::Call& call) const;

  std::shared_ptr<Store> services_;
  std::shared_ptr<Store> endpoints_;
  std::shared_ptr<Store> slices_;
  std::shared_ptr<webhook::ServiceResolver> by_endpoints_;
};

}  // namespace keelson::resources
