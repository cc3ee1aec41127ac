// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/client/client.h"
#include "keelson/runtime/rest_mapper.h"

namespace keelson {

// One version of one resource that a server has.
struct DiscoveredResource {
  Kind kind;  // With no prototype, so its objects are Unstructured.
  std::vector<std::string> verbs;
  std::vector<std::string> subresources;
};

// What a server serves, as last read. A lookup that finds nothing reads again, so a new CRD is
// noticed. A copyable, thread-safe handle; copies share.
class Discovery {
 public:
  // Does no I/O.
  explicit Discovery(Client client);

  // Reads afresh. Preferred versions come first. A version that fails to answer is left out, and
  // added to `failed` if that is given.
  absl::StatusOr<std::vector<DiscoveredResource>> Refresh(
      const Context& ctx, std::vector<GroupVersion>* failed = nullptr) const;
  absl::StatusOr<RestMapper> Mapper(const Context& ctx) const;

  // An empty version means the preferred one. NotFound: the server has no such kind.
  absl::StatusOr<Kind> Find(const Context& ctx, const GroupVersionKind& gvk) const;
  // As RestMapper::Resolve.
  absl::StatusOr<Kind> Resolve(const Context& ctx, std::string_view name) const;

 private:
  std::optional<RestMapper> Known() const;
  absl::StatusOr<Kind> Look(
      const Context& ctx,
      const std::function<absl::StatusOr<Kind>(const RestMapper&)>& lookup) const;

  Client client_;
};

}  // namespace keelson
