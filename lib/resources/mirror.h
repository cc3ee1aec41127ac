// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/registry/store.h"

namespace keelson::resources {

// A store's objects, decoded, for the authorizer and admission, which consult them on every
// request. Each lookup first takes in the store's changes. So it sees every write that this process
// has seen, and on shared storage may lag behind another server's by a moment.
//
// Thread-safe. It has no thread, and reads nothing until it is used.
class Mirror {
 public:
  using ObjectPtr = std::shared_ptr<const Object>;

  explicit Mirror(std::shared_ptr<Store> store) : store_(std::move(store)) {}

  // Null when there is none.
  absl::StatusOr<ObjectPtr> Find(const Context& ctx, const ObjectKey& key);
  // In order of name. The namespace is empty for a cluster-scoped kind.
  absl::StatusOr<std::vector<ObjectPtr>> List(const Context& ctx,
                                              const std::string& namespace_name);

 private:
  absl::Status CatchUp(const Context& ctx);
  absl::Status ReadChanges(const Context& ctx);

  const std::shared_ptr<Store> store_;
  std::mutex mutex_;
  std::unique_ptr<rest::Watch> watch_;
  std::map<ObjectKey, ObjectPtr> objects_;
};

}  // namespace keelson::resources
