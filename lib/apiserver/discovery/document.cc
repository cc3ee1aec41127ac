// SPDX-License-Identifier: Apache-2.0
#include "apiserver/discovery/document.h"

#include <openssl/sha.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "keelson/base/json.h"

namespace keelson::apiserver {

const Document& LazyDocument::Get(const std::function<Value()>& make) const {
  return GetEncoded([&] { return ToJson(make()); });
}

const Document& LazyDocument::GetEncoded(const std::function<std::string()>& make) const {
  std::call_once(made_, [&] {
    document_.bytes = make();
    document_.bytes.shrink_to_fit();
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256(reinterpret_cast<const unsigned char*>(document_.bytes.data()), document_.bytes.size(),
           reinterpret_cast<unsigned char*>(digest.data()));
    document_.hash = absl::AsciiStrToUpper(absl::BytesToHexString(digest));
  });
  return document_;
}

}  // namespace keelson::apiserver
