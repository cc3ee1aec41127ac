// SPDX-License-Identifier: Apache-2.0
//
// Encryption at rest, as kube-apiserver does it, so that each reads what the other has stored:
//
//   KEELSON_ASSIGN_OR_RETURN(options.encryption, LoadEncryptionConfiguration(path));
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/storage/cipher.h"

namespace keelson {

// Reads an apiserver.config.k8s.io/v1 EncryptionConfiguration, in YAML or JSON, with the providers
// aescbc, aesgcm, secretbox and identity. A resource is written with the first key of its first
// provider, and read with any. No error shows a key.
//
// InvalidArgument: it is malformed, or has `kms`, or `secretbox` in a build without libsodium.
absl::StatusOr<Encryption> ParseEncryptionConfiguration(std::string_view text);

// Likewise from a file, which is read once. An empty path gives no encryption.
absl::StatusOr<Encryption> LoadEncryptionConfiguration(const std::string& path);

}  // namespace keelson
