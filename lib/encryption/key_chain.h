// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "encryption/algorithms.h"
#include "keelson/storage/cipher.h"

namespace keelson::encryption {

// A resource's keys, in the order of its providers. A stored value starts with the names of its
// algorithm and its key.
class KeyChain final : public Cipher {
 public:
  // A null algorithm is plain text.
  void Add(const Algorithm* algorithm, std::string_view name, std::string secret);

  // There must be a key.
  absl::StatusOr<std::string> Seal(std::string_view key, std::string_view value) const override;
  absl::StatusOr<Opened> Open(std::string_view key, std::string_view stored) const override;

 private:
  struct Link {
    const Algorithm* algorithm;
    std::string prefix;
    std::string secret;
  };

  std::vector<Link> links_;
};

}  // namespace keelson::encryption
