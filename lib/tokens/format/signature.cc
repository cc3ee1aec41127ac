// SPDX-License-Identifier: Apache-2.0
#include "tokens/format/signature.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include <memory>

#include "absl/cleanup/cleanup.h"

namespace keelson::tokens {
namespace {

using DigestContext = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;
using NumberPair = std::unique_ptr<ECDSA_SIG, decltype(&ECDSA_SIG_free)>;

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* Room(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

const EVP_MD* DigestOf(const Key& key) {
  return EVP_get_digestbyname(("SHA" + key.algorithm.substr(2)).c_str());
}

// OpenSSL has the two numbers of an ECDSA signature in DER, and a JWT has them side by side, each
// of this many bytes. Zero for RSA.
int NumberSize(const Key& key) {
  return key.algorithm.starts_with("ES") ? (EVP_PKEY_get_bits(key.handle.get()) + 7) / 8 : 0;
}

std::optional<std::string> SideBySide(std::string_view der, int size) {
  const unsigned char* next = Bytes(der);
  const NumberPair pair(d2i_ECDSA_SIG(nullptr, &next, std::ssize(der)), ECDSA_SIG_free);
  if (pair == nullptr) return std::nullopt;
  std::string both(2 * static_cast<std::size_t>(size), '\0');
  BN_bn2binpad(ECDSA_SIG_get0_r(pair.get()), Room(both), size);
  BN_bn2binpad(ECDSA_SIG_get0_s(pair.get()), Room(both) + size, size);
  return both;
}

// Empty unless `both` is two numbers.
std::string InDer(std::string_view both, int size) {
  const NumberPair pair(ECDSA_SIG_new(), ECDSA_SIG_free);
  if (both.size() != 2 * static_cast<std::size_t>(size) || pair == nullptr ||
      ECDSA_SIG_set0(pair.get(), BN_bin2bn(Bytes(both), size, nullptr),
                     BN_bin2bn(Bytes(both) + size, size, nullptr)) != 1) {
    return "";
  }
  std::string der(i2d_ECDSA_SIG(pair.get(), nullptr), '\0');
  unsigned char* next = Room(der);
  i2d_ECDSA_SIG(pair.get(), &next);
  return der;
}

}  // namespace

std::optional<std::string> Sign(const Key& key, std::string_view text) {
  // What stays in this thread's queue would be taken for a failure of its next TLS call.
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_get_size(key.handle.get()), '\0');
  std::size_t size = signature.size();
  if (context == nullptr ||
      EVP_DigestSignInit(context.get(), nullptr, DigestOf(key), nullptr, key.handle.get()) != 1 ||
      EVP_DigestSign(context.get(), Room(signature), &size, Bytes(text), text.size()) != 1) {
    return std::nullopt;
  }
  signature.resize(size);
  return NumberSize(key) == 0 ? signature : SideBySide(signature, NumberSize(key));
}

bool Verify(const Key& key, std::string_view text, std::string_view signature) {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const std::string given =
      NumberSize(key) == 0 ? std::string(signature) : InDer(signature, NumberSize(key));
  return context != nullptr &&
         EVP_DigestVerifyInit(context.get(), nullptr, DigestOf(key), nullptr, key.handle.get()) ==
             1 &&
         EVP_DigestVerify(context.get(), Bytes(given), given.size(), Bytes(text), text.size()) == 1;
}

}  // namespace keelson::tokens
