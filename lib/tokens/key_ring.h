// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/storage/storage.h"
#include "tokens/format/key.h"

namespace keelson::tokens {

// The signing key that the servers on one storage share. The first to need it makes it. It is no
// object, so no route reads it; and it is watched, so that a restore or a deletion takes effect.
//
// Thread-safe. It has no thread, and reads nothing until it is used.
class StoredKey {
 public:
  // Says why a secret may not be stored in plain text, if so.
  using Guard = std::function<absl::Status(const Context&)>;

  // No built-in resource has this name, and the group of a custom one has a dot.
  static constexpr std::string_view kFolder = "keelson";

  StoredKey(std::shared_ptr<Storage> storage, const std::string& key_root, Guard guard);

  // As last read, with no round trip. Null if there was none, or it has changed since.
  KeyPtr Remembered(const Context& ctx);
  // Null if there is none.
  absl::StatusOr<KeyPtr> Read(const Context& ctx);
  absl::StatusOr<KeyPtr> ReadOrMake(const Context& ctx);
  // Stores it again, if it is encrypted otherwise than a new one would be.
  absl::Status Reseal(const Context& ctx);

 private:
  const std::shared_ptr<Storage> storage_;
  const std::string name_;
  const Guard guard_;
  std::mutex mutex_;  // Guards the rest.
  KeyPtr key_;
  std::unique_ptr<StorageWatch> watch_;  // From when `key_` was read.
};

// The keys that a server signs with and trusts. Thread-safe.
class KeyRing {
 public:
  // `stored` signs if `signing` is null, and is otherwise null itself.
  KeyRing(KeyPtr signing, std::shared_ptr<StoredKey> stored, Keys verifying);

  absl::StatusOr<KeyPtr> Signing(const Context& ctx);
  // The trusted keys that have this id, or with none all of them. Makes no key.
  absl::StatusOr<Keys> Trusted(const Context& ctx, const std::string& id);
  // All that are trusted, once there is a signing key: a reader keeps them, and must not miss it.
  absl::StatusOr<Keys> Published(const Context& ctx);

 private:
  const KeyPtr signing_;
  const std::shared_ptr<StoredKey> stored_;
  Keys given_;
};

}  // namespace keelson::tokens
