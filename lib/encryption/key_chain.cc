// SPDX-License-Identifier: Apache-2.0
#include "encryption/key_chain.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/strings.h"

namespace keelson::encryption {
namespace {

// CBC does not notice a wrong secret, and one in 256 gives padding that passes.
bool LooksLikeAValue(std::string_view plain) {
  return plain.starts_with(std::string_view("k8s\0", 4)) || plain.starts_with("{\"") ||
         plain.starts_with("-----BEGIN ");
}

absl::Status UnreadableError(std::string_view stored, bool has_its_key) {
  if (!IsEncryptedAtRest(stored)) {
    return absl::DataLossError("it is in plain text, and its providers do not include identity");
  }
  std::vector<std::string> parts = absl::StrSplit(ToAbsl(stored.substr(0, 128)), ':');
  parts.resize(5);
  return absl::DataLossError(Cat("it is encrypted by ", Quote(parts[2]), " with the key ",
                                 Quote(Abbreviate(parts[4], 64)),
                                 has_its_key ? ", and the secret of that name does not open it"
                                             : ", which its providers do not include"));
}

}  // namespace

void KeyChain::Add(const Algorithm* algorithm, std::string_view name, std::string secret) {
  links_.push_back({algorithm,
                    algorithm != nullptr ? Cat("k8s:enc:", algorithm->name, ":v1:", name, ":") : "",
                    std::move(secret)});
}

absl::StatusOr<std::string> KeyChain::Seal(std::string_view key, std::string_view value) const {
  const Link& first = links_.front();
  if (first.algorithm == nullptr) return std::string(value);
  const std::optional<std::string> sealed = first.algorithm->seal(first.secret, key, value);
  if (!sealed) return absl::InternalError(Cat("cannot encrypt with ", first.algorithm->name));
  return first.prefix + *sealed;
}

absl::StatusOr<Cipher::Opened> KeyChain::Open(std::string_view key, std::string_view stored) const {
  bool has_its_key = false;
  for (const Link& link : links_) {
    const bool stale = &link != &links_.front();
    if (link.algorithm == nullptr) {
      if (!IsEncryptedAtRest(stored)) return Opened{std::string(stored), stale};
    } else if (stored.starts_with(link.prefix)) {
      has_its_key = true;
      auto plain = link.algorithm->open(link.secret, key, stored.substr(link.prefix.size()));
      if (plain && (link.algorithm->name != "aescbc" || LooksLikeAValue(*plain))) {
        return Opened{*std::move(plain), stale};
      }
    }
  }
  return UnreadableError(stored, has_its_key);
}

}  // namespace keelson::encryption
