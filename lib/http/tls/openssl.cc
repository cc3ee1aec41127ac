// SPDX-License-Identifier: Apache-2.0
#include "http/tls/openssl.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

using Bio = Owned<BIO, BIO_free>;

Bio BioOver(std::string_view text) {
  return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

std::string TextOf(BIO* bio) {
  char* data = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(bio, &data));
  return {data, size};
}

// Without this, OpenSSL asks at the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

}  // namespace

std::string TakeOpenSslError() {
  const char* const reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown error" : reason;
}

absl::StatusOr<std::vector<Certificate>> ReadCertificates(std::string_view pem,
                                                          std::string_view what) {
  std::vector<Certificate> certificates;
  const Bio bio = BioOver(pem);
  while (X509* const next = PEM_read_bio_X509(bio.get(), nullptr, NoPassword, nullptr)) {
    certificates.emplace_back(next);
  }
  const bool read_all = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  const std::string reason = TakeOpenSslError();
  if (!read_all) return absl::InvalidArgumentError(Cat("cannot read ", what, ": ", reason));
  if (certificates.empty()) {
    return absl::InvalidArgumentError(Cat("cannot read ", what, ": there is no PEM certificate"));
  }
  return certificates;
}

absl::StatusOr<Identity> ReadIdentity(const Credentials& credentials, std::string_view whose) {
  Identity identity;
  KEELSON_ASSIGN_OR_RETURN(identity.chain,
                           ReadCertificates(credentials.certificate, Cat(whose, " certificate")));
  identity.key.reset(
      PEM_read_bio_PrivateKey(BioOver(credentials.key).get(), nullptr, NoPassword, nullptr));
  if (identity.key == nullptr) {
    return absl::InvalidArgumentError(
        Cat(whose, " key is not an unencrypted PEM private key: ", TakeOpenSslError()));
  }
  if (X509_check_private_key(identity.chain.front().get(), identity.key.get()) != 1) {
    return absl::InvalidArgumentError(
        Cat(whose, " key does not belong to its certificate: ", TakeOpenSslError()));
  }
  return identity;
}

std::string Fingerprint(const X509& certificate) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  X509_digest(&certificate, EVP_sha256(), digest.data(), &size);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), size});
}

absl::StatusOr<std::string> WriteCertificate(const X509& certificate) {
  const Bio text(BIO_new(BIO_s_mem()));
  if (PEM_write_bio_X509(text.get(), &certificate) == 1) return TextOf(text.get());
  return absl::InternalError(Cat("cannot write PEM: ", TakeOpenSslError()));
}

absl::StatusOr<Credentials> WriteCredentials(const X509& certificate, const EVP_PKEY& key) {
  KEELSON_ASSIGN_OR_RETURN(std::string public_part, WriteCertificate(certificate));
  const Bio text(BIO_new(BIO_s_mem()));
  if (PEM_write_bio_PrivateKey(text.get(), &key, nullptr, nullptr, 0, nullptr, nullptr) != 1) {
    return absl::InternalError(Cat("cannot write PEM: ", TakeOpenSslError()));
  }
  return Credentials{.certificate = std::move(public_part), .key = TextOf(text.get())};
}

}  // namespace keelson::http
