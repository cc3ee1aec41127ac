// SPDX-License-Identifier: Apache-2.0
//
// Owners for OpenSSL's objects, and PEM in and out.
#pragma once

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/http/tls.h"

namespace keelson::http {

template <auto kFree>
struct FreeWith {
  template <typename T>
  void operator()(T* object) const {
    kFree(object);
  }
};
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, FreeWith<kFree>>;

using Certificate = Owned<X509, X509_free>;
using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;

struct Identity {
  std::vector<Certificate> chain;  // The first belongs to the key.
  PrivateKey key;
};

// The reason for this thread's last OpenSSL failure, which it then forgets.
std::string TakeOpenSslError();

// `what` names the text in errors. There is at least one certificate.
absl::StatusOr<std::vector<Certificate>> ReadCertificates(std::string_view pem,
                                                          std::string_view what);
absl::StatusOr<Identity> ReadIdentity(const Credentials& credentials, std::string_view whose);

std::string Fingerprint(const X509& certificate);

absl::StatusOr<std::string> WriteCertificate(const X509& certificate);
absl::StatusOr<Credentials> WriteCredentials(const X509& certificate, const EVP_PKEY& key);

}  // namespace keelson::http
