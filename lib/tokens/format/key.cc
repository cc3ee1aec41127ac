// SPDX-License-Identifier: Apache-2.0
#include "tokens/format/key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <openssl/x509.h>

#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::tokens {
namespace {

constexpr int kMinRsaBits = 2048;
constexpr std::size_t kMaxPemBytes = 1 << 20;

struct Curve {
  std::string_view openssl_name;
  const char* name;
  const char* algorithm;
  int coordinate_bytes;
};
constexpr Curve kCurves[] = {{"prime256v1", "P-256", "ES256", 32},
                             {"secp384r1", "P-384", "ES384", 48},
                             {"secp521r1", "P-521", "ES512", 66}};

using OwnedKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using OwnedBio = std::unique_ptr<BIO, decltype(&BIO_free)>;

struct PemBlock {
  std::string label;
  std::string der;

  bool is_private() const { return label.ends_with("PRIVATE KEY"); }
};

std::optional<PemBlock> NextBlock(BIO& text) {
  char* label = nullptr;
  char* headers = nullptr;
  unsigned char* der = nullptr;
  long size = 0;
  if (PEM_read_bio(&text, &label, &headers, &der, &size) != 1) return std::nullopt;
  PemBlock block{label, std::string(der, der + size)};
  OPENSSL_free(label);
  OPENSSL_free(headers);
  OPENSSL_clear_free(der, size);
  return block;
}

// Null if the block holds none that can be read.
EVP_PKEY* DecodeKey(const PemBlock& block) {
  const auto* der = reinterpret_cast<const unsigned char*>(block.der.data());
  const auto size = static_cast<long>(block.der.size());
  if (block.is_private()) return d2i_AutoPrivateKey(nullptr, &der, size);
  if (block.label == "PUBLIC KEY") return d2i_PUBKEY(nullptr, &der, size);
  if (block.label == "RSA PUBLIC KEY") return d2i_PublicKey(EVP_PKEY_RSA, nullptr, &der, size);
  if (block.label != "CERTIFICATE") return nullptr;
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(d2i_X509(nullptr, &der, size),
                                                                X509_free);
  return certificate ? X509_get_pubkey(certificate.get()) : nullptr;
}

// What `write` puts in a BIO; empty if it fails.
template <typename Write>
std::string Written(Write write) {
  const OwnedBio out(BIO_new(BIO_s_mem()), BIO_free);
  if (out == nullptr || write(out.get()) != 1) return "";
  char* data = nullptr;
  const long size = BIO_get_mem_data(out.get(), &data);
  return {data, data + size};
}

// In base64url. A `size` of 0 takes as many bytes as the number needs.
std::string Parameter(const EVP_PKEY& key, const char* name, int size = 0) {
  BIGNUM* number = nullptr;
  if (EVP_PKEY_get_bn_param(&key, name, &number) != 1) return "";
  std::string bytes(size != 0 ? size : BN_num_bytes(number), '\0');
  BN_bn2binpad(number, reinterpret_cast<unsigned char*>(bytes.data()),
               static_cast<int>(bytes.size()));
  BN_free(number);
  return absl::WebSafeBase64Escape(bytes);
}

// Null for a sort of key that is not supported.
Value PublicParameters(const EVP_PKEY& key) {
  if (EVP_PKEY_get_base_id(&key) == EVP_PKEY_RSA && EVP_PKEY_get_bits(&key) >= kMinRsaBits) {
    return Value::Map{{"kty", "RSA"},
                      {"alg", "RS256"},
                      {"n", Parameter(key, OSSL_PKEY_PARAM_RSA_N)},
                      {"e", Parameter(key, OSSL_PKEY_PARAM_RSA_E)}};
  }
  char group[64] = {};
  if (EVP_PKEY_get_base_id(&key) != EVP_PKEY_EC ||
      EVP_PKEY_get_group_name(&key, group, sizeof group, nullptr) != 1) {
    return nullptr;
  }
  for (const Curve& curve : kCurves) {
    if (curve.openssl_name != group) continue;
    return Value::Map{{"kty", "EC"},
                      {"alg", curve.algorithm},
                      {"crv", curve.name},
                      {"x", Parameter(key, OSSL_PKEY_PARAM_EC_PUB_X, curve.coordinate_bytes)},
                      {"y", Parameter(key, OSSL_PKEY_PARAM_EC_PUB_Y, curve.coordinate_bytes)}};
  }
  return nullptr;
}

absl::StatusOr<KeyPtr> DescribeKey(EVP_PKEY& source, bool is_private, std::string_view what) {
  Key key{.jwk = PublicParameters(source)};
  if (key.jwk.is_null()) {
    return absl::InvalidArgumentError(Cat(what, ": a key must be RSA of at least ", kMinRsaBits,
                                          " bits, or ECDSA on P-256, P-384 or P-521"));
  }
  key.algorithm = key.jwk["alg"].as_string();
  key.id = Digest(Written([&](BIO* out) { return i2d_PUBKEY_bio(out, &source); }));
  key.public_pem = Written([&](BIO* out) { return PEM_write_bio_PUBKEY(out, &source); });
  if (is_private) {
    key.private_pem = Written([&](BIO* out) {
      return PEM_write_bio_PrivateKey(out, &source, nullptr, nullptr, 0, nullptr, nullptr);
    });
  }
  if (key.public_pem.empty() || (is_private && key.private_pem.empty())) {
    return absl::InternalError(Cat(what, ": OpenSSL cannot encode the key"));
  }
  EVP_PKEY_up_ref(&source);
  key.handle = OwnedKey(&source, EVP_PKEY_free);
  key.jwk.Ensure("kid") = key.id;
  key.jwk.Ensure("use") = "sig";
  return std::make_shared<const Key>(std::move(key));
}

std::string BytesIn(const Value& base64url) {
  std::string bytes;
  return absl::WebSafeBase64Unescape(base64url.as_string(), &bytes) ? bytes : "";
}

// Null if it is malformed.
EVP_PKEY* DecodeKey(const Value& jwk) {
  using OwnedNumber = std::unique_ptr<BIGNUM, decltype(&BN_free)>;
  const auto number = [&jwk](const char* name) {
    const std::string bytes = BytesIn(jwk[name]);
    return OwnedNumber(BN_bin2bn(reinterpret_cast<const unsigned char*>(bytes.data()),
                                 static_cast<int>(bytes.size()), nullptr),
                       BN_free);
  };
  const OwnedNumber modulus = number("n");
  const OwnedNumber exponent = number("e");
  const std::string point = Cat("\x04", BytesIn(jwk["x"]), BytesIn(jwk["y"]));
  const std::unique_ptr<OSSL_PARAM_BLD, decltype(&OSSL_PARAM_BLD_free)> parts(OSSL_PARAM_BLD_new(),
                                                                              OSSL_PARAM_BLD_free);
  if (parts == nullptr) return nullptr;
  const bool rsa = jwk["kty"].as_string() == "RSA";
  if (rsa) {
    OSSL_PARAM_BLD_push_BN(parts.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(parts.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  } else {
    OSSL_PARAM_BLD_push_utf8_string(parts.get(), OSSL_PKEY_PARAM_GROUP_NAME,
                                    jwk["crv"].as_string().c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(parts.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                     point.size());
  }
  const std::unique_ptr<OSSL_PARAM, decltype(&OSSL_PARAM_free)> built(
      OSSL_PARAM_BLD_to_param(parts.get()), OSSL_PARAM_free);
  const std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)> context(
      EVP_PKEY_CTX_new_from_name(nullptr, rsa ? "RSA" : "EC", nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  if (built != nullptr && context != nullptr && EVP_PKEY_fromdata_init(context.get()) == 1) {
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, built.get());
  }
  return key;
}

}  // namespace

KeyPtr ReadPublishedKey(const Value& jwk) {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  if (jwk.Find("use") != nullptr && jwk["use"].as_string() != "sig") return nullptr;
  const OwnedKey decoded(DecodeKey(jwk), EVP_PKEY_free);
  if (decoded == nullptr) return nullptr;
  const absl::StatusOr<KeyPtr> described = DescribeKey(*decoded, /*is_private=*/false, "");
  if (!described.ok()) return nullptr;
  Key key = **described;
  key.id = jwk["kid"].as_string();
  const std::string& named = jwk["alg"].as_string();
  if (key.algorithm == "RS256" && (named == "RS384" || named == "RS512")) key.algorithm = named;
  return named.empty() || named == key.algorithm ? std::make_shared<const Key>(std::move(key))
                                                 : nullptr;
}

absl::StatusOr<Keys> ReadKeys(std::string_view pem, std::string_view what) {
  if (pem.size() > kMaxPemBytes) {
    return absl::InvalidArgumentError(Cat(what, ": longer than ", kMaxPemBytes, " bytes"));
  }
  // What stays in this thread's queue would be taken for a failure of its next TLS call.
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  const OwnedBio text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  Keys keys;
  while (const std::optional<PemBlock> block = text ? NextBlock(*text) : std::nullopt) {
    if (block->label == "EC PARAMETERS") continue;
    const OwnedKey key(DecodeKey(*block), EVP_PKEY_free);
    if (key == nullptr) {
      return absl::InvalidArgumentError(
          Cat(what, ": entry ", keys.size() + 1, " is no unencrypted key or certificate"));
    }
    KEELSON_ASSIGN_OR_RETURN(keys.emplace_back(), DescribeKey(*key, block->is_private(), what));
  }
  if (keys.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return absl::InvalidArgumentError(Cat(what, ": entry ", keys.size() + 1, " is not PEM"));
  }
  return keys;
}

absl::StatusOr<KeyPtr> ReadSigningKey(std::string_view pem, std::string_view what) {
  KEELSON_ASSIGN_OR_RETURN(const Keys keys, ReadKeys(pem, what));
  for (const KeyPtr& key : keys) {
    if (!key->private_pem.empty()) return key;
  }
  return absl::InvalidArgumentError(Cat(what, ": there is no private key"));
}

absl::StatusOr<KeyPtr> MakeSigningKey() {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  const OwnedKey key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  if (key == nullptr) return absl::InternalError("OpenSSL cannot make a signing key");
  return DescribeKey(*key, /*is_private=*/true, "the new signing key");
}

std::string Digest(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::WebSafeBase64Escape(digest);
}

}  // namespace keelson::tokens
