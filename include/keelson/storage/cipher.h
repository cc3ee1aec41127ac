// SPDX-License-Identifier: Apache-2.0
//
// How values are kept at rest. keelson/encryption/encryption.h makes these of Kubernetes'
// configuration; write your own for a key service.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/meta/identifiers.h"

namespace keelson {

// Whether a stored value is encrypted as kube-apiserver does it.
inline bool IsEncryptedAtRest(std::string_view value) { return value.starts_with("k8s:enc:"); }

// For the values of one resource. `key` is the value's whole storage key. Thread-safe. No error may
// show a value or a secret.
class Cipher {
 public:
  struct Opened {
    std::string value;
    // Seal would keep it in another way, as after a rotation.
    bool stale = false;
  };

  virtual ~Cipher() = default;

  virtual absl::StatusOr<std::string> Seal(std::string_view key, std::string_view value) const = 0;
  // An error fails just the requests that need this value, until it is read from the storage again.
  virtual absl::StatusOr<Opened> Open(std::string_view key, std::string_view stored) const = 0;
};

// Gives a resource's cipher, or null for plain text. Thread-safe, and does not block.
using Encryption = std::function<std::shared_ptr<const Cipher>(const GroupResource& resource)>;

}  // namespace keelson
