// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/tls.h"

#include <openssl/bn.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "base/time_range.h"
#include "http/streams/socket.h"
#include "http/tls/openssl.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

// Extensions by their number, with values in the syntax of OpenSSL's configuration files.
using Extensions = std::vector<std::pair<int, std::string>>;

bool SetSerialNumber(X509* certificate) {
  const Owned<BIGNUM, BN_free> serial(BN_new());
  return serial != nullptr && BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate));
}

bool SetValidity(X509* certificate, const Validity& validity) {
  const absl::Time end = ClampToRfc3339(validity.start + validity.lifetime);
  return ASN1_TIME_set(X509_getm_notBefore(certificate),
                       absl::ToTimeT(validity.start - absl::Hours(1))) &&
         ASN1_TIME_set(X509_getm_notAfter(certificate), absl::ToTimeT(end));
}

bool SetSubject(X509* certificate, const PeerCertificate& subject) {
  // Naming the string type lifts OpenSSL's limit of 64 characters, which node names pass.
  const auto add = [certificate](int field, const std::string& text) {
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, V_ASN1_UTF8STRING,
                                      reinterpret_cast<const unsigned char*>(text.data()),
                                      static_cast<int>(text.size()), -1, 0) == 1;
  };
  for (const std::string& organization : subject.organizations) {
    if (!add(NID_organizationName, organization)) return false;
  }
  return add(NID_commonName, subject.common_name);
}

bool AddExtensions(X509* certificate, X509* issuer, const Extensions& extensions) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  for (const auto& [number, value] : extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, number, value.c_str()));
    if (extension == nullptr || X509_add_ext(certificate, extension.get(), -1) != 1) return false;
  }
  return true;
}

// With no `authority`, the certificate signs itself.
absl::StatusOr<Credentials> MakeCertificate(const Identity* authority,
                                            const PeerCertificate& subject,
                                            const Validity& validity, Extensions extensions) {
  if (subject.common_name.empty() || std::ranges::count(subject.organizations, "") > 0) {
    return absl::InvalidArgumentError("a certificate's name and organizations cannot be empty");
  }
  const PrivateKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Certificate certificate(X509_new());
  X509* const made = certificate.get();
  X509* const issuer = authority == nullptr ? made : authority->chain.front().get();
  EVP_PKEY* const signer = authority == nullptr ? key.get() : authority->key.get();
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  if (authority != nullptr) extensions.emplace_back(NID_authority_key_identifier, "keyid,issuer");

  const bool complete = key != nullptr && made != nullptr &&
                        X509_set_version(made, X509_VERSION_3) && SetSerialNumber(made) &&
                        SetValidity(made, validity) && SetSubject(made, subject) &&
                        X509_set_issuer_name(made, X509_get_subject_name(issuer)) &&
                        X509_set_pubkey(made, key.get()) && AddExtensions(made, issuer, extensions);
  // With no digest named, OpenSSL takes the one that suits the signer's key.
  if (!complete || X509_sign(made, signer, nullptr) <= 0) {
    return absl::InvalidArgumentError(Cat("cannot make a certificate for ",
                                          Quote(subject.common_name), ": ", TakeOpenSslError()));
  }
  return WriteCredentials(*certificate, *key);
}

absl::StatusOr<Credentials> IssueLeaf(const Credentials& authority, const PeerCertificate& subject,
                                      const Validity& validity, Extensions extensions) {
  KEELSON_ASSIGN_OR_RETURN(const Identity signer, ReadIdentity(authority, "the authority's"));
  if (X509_check_ca(signer.chain.front().get()) == 0) {
    return absl::InvalidArgumentError("the authority's certificate may not sign others");
  }
  extensions.emplace_back(NID_basic_constraints, "critical,CA:FALSE");
  extensions.emplace_back(NID_key_usage, "critical,digitalSignature");
  return MakeCertificate(&signer, subject, validity, std::move(extensions));
}

bool IsDnsName(std::string_view host) {
  if (host.starts_with("*.")) host.remove_prefix(2);
  return !host.empty() && std::ranges::all_of(host, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
  });
}

}  // namespace

absl::StatusOr<Credentials> MakeCertificateAuthority(std::string_view name,
                                                     const Validity& validity) {
  return MakeCertificate(nullptr, {.common_name = std::string(name)}, validity,
                         {{NID_basic_constraints, "critical,CA:TRUE"},
                          {NID_key_usage, "critical,digitalSignature,keyCertSign"}});
}

absl::StatusOr<Credentials> IssueServerCertificate(const Credentials& authority,
                                                   const std::vector<std::string>& hosts,
                                                   const Validity& validity) {
  if (hosts.empty()) return absl::InvalidArgumentError("a server's certificate needs a host");
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    const bool numeric = IsIpAddress(host);
    if (!numeric && !IsDnsName(host)) {
      return absl::InvalidArgumentError(Cat(Quote(host), " is no DNS name or IP address"));
    }
    names.push_back(Cat(numeric ? "IP:" : "DNS:", host));
  }
  return IssueLeaf(
      authority, {.common_name = hosts.front()}, validity,
      {{NID_ext_key_usage, "serverAuth"}, {NID_subject_alt_name, absl::StrJoin(names, ",")}});
}

absl::StatusOr<Credentials> IssueClientCertificate(const Credentials& authority,
                                                   const PeerCertificate& subject,
                                                   const Validity& validity) {
  return IssueLeaf(authority, subject, validity, {{NID_ext_key_usage, "clientAuth"}});
}

absl::Status CheckCredentials(const Credentials& credentials) {
  return ReadIdentity(credentials, "the").status();
}

absl::StatusOr<std::vector<std::string>> Fingerprints(std::string_view pem) {
  KEELSON_ASSIGN_OR_RETURN(const auto certificates, ReadCertificates(pem, "the authorities"));
  std::vector<std::string> fingerprints;
  for (const Certificate& certificate : certificates)
    fingerprints.push_back(Fingerprint(*certificate));
  return fingerprints;
}

absl::StatusOr<std::string> CertificatesIn(std::string_view pem) {
  KEELSON_ASSIGN_OR_RETURN(const auto certificates, ReadCertificates(pem, "the authorities"));
  std::string all;
  for (const Certificate& certificate : certificates) {
    KEELSON_ASSIGN_OR_RETURN(const std::string one, WriteCertificate(*certificate));
    all += one;
  }
  return all;
}

absl::StatusOr<std::string> RandomToken() {
  std::array<char, 32> bytes{};
  if (RAND_priv_bytes(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size()) != 1) {
    return absl::InternalError(Cat("cannot get random bytes: ", TakeOpenSslError()));
  }
  return absl::WebSafeBase64Escape({bytes.data(), bytes.size()});
}

bool ConstantTimeEquals(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace keelson::http
