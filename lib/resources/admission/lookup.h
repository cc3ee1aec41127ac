// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "keelson/registry/store.h"

namespace keelson::resources {

// Reads a store for admission, which every write waits for: with no round trip to the storage, and
// decoding an object only when it has changed. Thread-safe.
class Lookup {
 public:
  using Judge = absl::FunctionRef<absl::Status(const std::vector<Object>& found)>;

  explicit Lookup(std::shared_ptr<Store> store) : store_(std::move(store)) {}

  // Gives `judge` the objects in a namespace, or the cluster-scoped one of that name if it exists.
  // They may be stale, so a refusal gets a second call with current ones, which decides.
  absl::Status WithAll(const Context& ctx, const std::string& namespace_name, Judge judge);
  absl::Status WithNamed(const Context& ctx, const std::string& name, Judge judge);

 private:
  struct Decoded {
    std::vector<SharedObject> versions;
    std::vector<Object> objects;
  };

  absl::Status With(const rest::Call& call, Judge judge);
  absl::StatusOr<std::vector<SharedObject>> Read(const rest::Call& call, const char* version) const;
  absl::StatusOr<std::shared_ptr<const Decoded>> Decode(const rest::Call& call,
                                                        std::vector<SharedObject> versions);

  const std::shared_ptr<Store> store_;
  std::mutex mutex_;
  // By the namespace and the name that were asked for.
  absl::flat_hash_map<std::string, std::shared_ptr<const Decoded>> recent_;
};

}  // namespace keelson::resources
