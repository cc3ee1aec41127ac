// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "keelson/http/message.h"

namespace keelson::http {

// A certificate and its private key, both as PEM text.
struct Credentials {
  // Any intermediate certificates follow the first.
  std::string certificate;
  // Not encrypted.
  std::string key;
};

// InvalidArgument: either part cannot be read, or the key is not the certificate's.
absl::Status CheckCredentials(const Credentials& credentials);

// The SHA-256 of each certificate in `pem`, in lower-case hex.
//
// InvalidArgument: there is none, or one cannot be read.
absl::StatusOr<std::vector<std::string>> Fingerprints(std::string_view pem);

// The certificates in `pem`, without its keys or any other text. Errors are as for Fingerprints.
absl::StatusOr<std::string> CertificatesIn(std::string_view pem);

// When a new certificate is good. It is also good for the hour before `start`, so that a peer
// whose clock is behind accepts it.
struct Validity {
  absl::Time start = absl::Now();
  absl::Duration lifetime = absl::Hours(24 * 365);
};

// Makes a self-signed certificate authority. Every key made here is a new ECDSA P-256 key.
absl::StatusOr<Credentials> MakeCertificateAuthority(std::string_view name,
                                                     const Validity& validity = {});

// Issues a certificate for a server that is reached at `hosts`: DNS names and IP addresses, the
// latter without brackets.
//
// InvalidArgument: there is no host, a host is neither, or `authority` cannot be read.
absl::StatusOr<Credentials> IssueServerCertificate(const Credentials& authority,
                                                   const std::vector<std::string>& hosts,
                                                   const Validity& validity = {});

// Issues a certificate for a client. Kubernetes takes the common name as the user's name, and
// the organizations as the groups.
//
// InvalidArgument: a name is empty, or `authority` cannot be read.
absl::StatusOr<Credentials> IssueClientCertificate(const Credentials& authority,
                                                   const PeerCertificate& subject,
                                                   const Validity& validity = {});

// 256 bits from a cryptographic generator, as 43 characters that are safe in URLs and headers.
absl::StatusOr<std::string> RandomToken();

// Compares two secrets in a time that depends only on their lengths.
bool ConstantTimeEquals(std::string_view a, std::string_view b);

}  // namespace keelson::http
