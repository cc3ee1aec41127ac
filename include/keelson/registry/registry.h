// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/base/clock.h"
#include "keelson/base/logger.h"
#include "keelson/registry/store.h"
#include "keelson/rest/strategy.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/scheme.h"
#include "keelson/runtime/versioner.h"
#include "keelson/storage/cipher.h"
#include "keelson/storage/memory.h"
#include "keelson/storage/storage.h"

namespace keelson {

class MetricRegistry;

struct RegistryOptions {
  std::shared_ptr<Storage> storage;
  // Defaults the objects read from storage, and converts those stored in another version.
  Scheme scheme;
  std::shared_ptr<Clock> clock = SystemClock();
  Logger logger;
  // If set, it gets each store's count of objects, and the latencies of its storage operations.
  std::shared_ptr<MetricRegistry> metrics;
  // Every key starts with this and a slash.
  std::string key_prefix = "/registry";
  std::shared_ptr<const Versioner> versioner = std::make_shared<Versioner>();
  // A write that would store more is refused with RequestEntityTooLarge.
  std::size_t max_object_bytes = std::size_t{3} << 20;
  // The recent changes that each store keeps ready for all its watchers. A watcher that is
  // further behind reads the storage's own history.
  HistoryLimits watch_history = {.max_changes = 1024, .max_bytes = std::size_t{2} << 20};
  // With none, everything is kept in plain text.
  Encryption encryption;

  // `key_prefix` with its slash.
  std::string key_root() const { return key_prefix.ends_with('/') ? key_prefix : key_prefix + '/'; }
};

// Rules that hold for all of a registry's stores. Either may be empty.
struct SharedRules {
  // For each creation in a namespace.
  rest::Anchor namespace_anchor;
  // A store with no cipher refuses to write while any of its stored values is encrypted. If it has
  // never held one of any sort, nothing shows how its kind is kept, and this decides.
  std::function<absl::Status(const Context& ctx, const Kind& kind)> may_write_first;
};

// Makes the stores of one control plane, over one Storage.
//
// It runs at most one thread, which brings watchers the changes that were not made through their
// own store. Destroying it retires its stores and joins that thread. Thread-safe and move-only.
class Registry {
 public:
  // Does no I/O. InvalidArgument: no storage, clock or versioner.
  static absl::StatusOr<Registry> Create(RegistryOptions options);

  Registry(Registry&& other) noexcept;
  Registry& operator=(Registry&& other) noexcept;
  ~Registry();

  // Does no I/O: a store reads its objects on first use, and from then on keeps them in memory.
  // Stores with one storage prefix see the same objects.
  //
  // InvalidArgument: the kind has no plural or no metadata, or a selectable field has no hook.
  absl::StatusOr<std::shared_ptr<Store>> MakeStore(Kind kind, rest::Strategy strategy = {});

  // Also those made before. Change them only while no store is in use, and keep no Store in them
  // but by a weak_ptr.
  SharedRules& shared_rules();

  // As given to Create, but with encryption the storage is one that does that. For what is stored
  // beside the objects, such as a bitmap of ports.
  const RegistryOptions& options() const;
  // The one that was given.
  const std::shared_ptr<Storage>& given_storage() const;
  // Has what is stored in `folder` under the key prefix encrypted as that resource is. Call it
  // before any of that is read or written.
  void EncryptLike(const GroupResource& resource, std::string_view folder);

 private:
  struct State;
  explicit Registry(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace keelson
