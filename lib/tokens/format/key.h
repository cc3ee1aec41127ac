// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"

struct evp_pkey_st;

namespace keelson::tokens {

struct Key {
  // The only one that this key is used with: RS256, ES256, ES384 or ES512, or for a published one
  // also RS384 or RS512.
  std::string algorithm;
  // A digest of the public key, as kube-apiserver makes it.
  std::string id;
  std::string public_pem;
  std::string private_pem;  // Empty for a key that can only verify.
  Value jwk;                // The public key, as RFC 7517 has it.
  std::shared_ptr<evp_pkey_st> handle;
};
using KeyPtr = std::shared_ptr<const Key>;
using Keys = std::vector<KeyPtr>;

// Every key in `pem`, and at least one. `what` names the text in errors, which show none of it.
absl::StatusOr<Keys> ReadKeys(std::string_view pem, std::string_view what);
// The first private one.
absl::StatusOr<KeyPtr> ReadSigningKey(std::string_view pem, std::string_view what);

// A JSON Web Key that another party signs with, under its own `kid`. Null for any other sort.
KeyPtr ReadPublishedKey(const Value& jwk);

// On P-256, which takes no time to make, unlike RSA.
absl::StatusOr<KeyPtr> MakeSigningKey();

// SHA-256, in base64url.
std::string Digest(std::string_view bytes);

}  // namespace keelson::tokens
