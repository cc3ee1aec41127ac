// SPDX-License-Identifier: Apache-2.0
#include "encryption/algorithms.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <memory>

#ifdef KEELSON_SODIUM
#include <sodium.h>
#endif

namespace keelson::encryption {
namespace {

using Text = std::optional<std::string>;

constexpr int kBlockBytes = 16;
constexpr int kGcmNonceBytes = 12;
constexpr int kTagBytes = 16;

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* Room(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Text NewNonce(int size) {
  std::string nonce(size, '\0');
  return RAND_bytes(Room(nonce), size) == 1 ? Text(std::move(nonce)) : std::nullopt;
}

// One pass of AES, in either direction.
class AesPass {
 public:
  AesPass(bool gcm, bool seals, std::string_view secret, std::string_view nonce) {
    const std::string name = "aes-" + std::to_string(secret.size() * 8) + (gcm ? "-gcm" : "-cbc");
    ok_ = context_ != nullptr &&
          EVP_CipherInit_ex(context_.get(), EVP_get_cipherbyname(name.c_str()), nullptr,
                            Bytes(secret), Bytes(nonce), seals ? 1 : 0) == 1;
  }
  AesPass(const AesPass&) = delete;
  AesPass& operator=(const AesPass&) = delete;
  // What stays in this thread's queue would be taken for a failure of its next TLS call.
  ~AesPass() {
    if (!ok_) ERR_clear_error();
  }

  void Authenticate(std::string_view text) { Update(text, nullptr); }

  void Tag(int command, std::string& tag) {
    ok_ = ok_ && EVP_CIPHER_CTX_ctrl(context_.get(), command, kTagBytes, tag.data()) == 1;
  }

  // Appends the result to `out`.
  bool Run(std::string_view text, std::string& out) {
    std::size_t size = out.size();
    out.resize(size + text.size() + kBlockBytes);
    size += Update(text, Room(out) + size);
    int last = 0;
    ok_ = ok_ && EVP_CipherFinal_ex(context_.get(), Room(out) + size, &last) == 1;
    out.resize(size + last);
    return ok_;
  }

  bool ok() const { return ok_; }

 private:
  int Update(std::string_view text, unsigned char* out) {
    int size = 0;
    ok_ = ok_ && EVP_CipherUpdate(context_.get(), out, &size, Bytes(text),
                                  static_cast<int>(text.size())) == 1;
    return size;
  }

  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_{
      EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
  bool ok_ = false;
};

Text SealCbc(std::string_view secret, std::string_view /*key*/, std::string_view plain) {
  Text out = NewNonce(kBlockBytes);
  if (!out || !AesPass(/*gcm=*/false, /*seals=*/true, secret, *out).Run(plain, *out)) return {};
  return out;
}

Text OpenCbc(std::string_view secret, std::string_view /*key*/, std::string_view sealed) {
  if (sealed.size() <= kBlockBytes) return {};
  std::string plain;
  AesPass pass(/*gcm=*/false, /*seals=*/false, secret, sealed);
  return pass.Run(sealed.substr(kBlockBytes), plain) ? Text(std::move(plain)) : std::nullopt;
}

// The storage key is authenticated too, so a value that was moved to another does not open.
Text SealGcm(std::string_view secret, std::string_view key, std::string_view plain) {
  Text out = NewNonce(kGcmNonceBytes);
  if (!out) return {};
  AesPass pass(/*gcm=*/true, /*seals=*/true, secret, *out);
  pass.Authenticate(key);
  pass.Run(plain, *out);
  std::string tag(kTagBytes, '\0');
  pass.Tag(EVP_CTRL_GCM_GET_TAG, tag);
  *out += tag;
  return pass.ok() ? std::move(out) : std::nullopt;
}

Text OpenGcm(std::string_view secret, std::string_view key, std::string_view sealed) {
  if (sealed.size() < kGcmNonceBytes + kTagBytes) return {};
  AesPass pass(/*gcm=*/true, /*seals=*/false, secret, sealed);
  std::string tag(sealed.substr(sealed.size() - kTagBytes));
  pass.Tag(EVP_CTRL_GCM_SET_TAG, tag);
  pass.Authenticate(key);
  sealed.remove_prefix(kGcmNonceBytes);
  sealed.remove_suffix(kTagBytes);
  std::string plain;
  return pass.Run(sealed, plain) ? Text(std::move(plain)) : std::nullopt;
}

#ifdef KEELSON_SODIUM
constexpr std::size_t kBoxNonceBytes = crypto_secretbox_NONCEBYTES;
constexpr std::size_t kBoxOverhead = kBoxNonceBytes + crypto_secretbox_MACBYTES;

Text SealBox(std::string_view secret, std::string_view /*key*/, std::string_view plain) {
  Text out = NewNonce(kBoxNonceBytes);
  if (!out || sodium_init() < 0) return {};
  out->resize(kBoxOverhead + plain.size());
  const int failed = crypto_secretbox_easy(Room(*out) + kBoxNonceBytes, Bytes(plain), plain.size(),
                                           Bytes(*out), Bytes(secret));
  return failed == 0 ? std::move(out) : std::nullopt;
}

Text OpenBox(std::string_view secret, std::string_view /*key*/, std::string_view sealed) {
  if (sealed.size() < kBoxOverhead || sodium_init() < 0) return {};
  std::string plain(sealed.size() - kBoxOverhead, '\0');
  const std::string_view box = sealed.substr(kBoxNonceBytes);
  const int failed =
      crypto_secretbox_open_easy(Room(plain), Bytes(box), box.size(), Bytes(sealed), Bytes(secret));
  return failed == 0 ? Text(std::move(plain)) : std::nullopt;
}
#else
constexpr Algorithm::Function SealBox = nullptr;
constexpr Algorithm::Function OpenBox = nullptr;
#endif

constexpr Algorithm kAlgorithms[] = {{"aescbc", true, SealCbc, OpenCbc},
                                     {"aesgcm", true, SealGcm, OpenGcm},
                                     {"secretbox", false, SealBox, OpenBox}};

}  // namespace

const Algorithm* FindAlgorithm(std::string_view name) {
  const auto* const found = std::ranges::find(kAlgorithms, name, &Algorithm::name);
  return found != std::end(kAlgorithms) ? found : nullptr;
}

}  // namespace keelson::encryption
