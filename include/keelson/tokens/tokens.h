// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "keelson/server/assembly.h"

namespace keelson {

// A longer service account token is neither issued nor read.
inline constexpr std::size_t kMaxTokenBytes = 16 << 10;

// Give the same to all servers that should accept each other's tokens, kube-apiserver included.
// Keys are RSA of at least 2048 bits, or ECDSA on P-256, P-384 or P-521, in unencrypted PEM.
struct ServiceAccountTokenOptions {
  // The `iss` of every token. OIDC discovery is served only if it is an https URL.
  std::string issuer = "https://kubernetes.default.svc";
  // Tokens of these issuers are accepted too, if a trusted key signed them.
  std::vector<std::string> other_issuers;
  // A token must be for one of these to call this server, and by default is for all. Empty means
  // the issuers.
  std::vector<std::string> api_audiences;
  // A private key. Without it, one is made when first needed and kept in the storage as Secrets
  // are, out of the API's reach; that is refused where kube-apiserver may encrypt those and this
  // server cannot. With it, a stored key is neither used nor trusted.
  std::string signing_key;
  // Public keys, private keys or certificates, whose tokens are accepted too.
  std::string verifying_keys;
  // Where discovery says that the public keys are. Empty means at the host that was asked.
  std::string jwks_uri;
};

// Issues tokens at `serviceaccounts/token`, accepts them as bearer tokens, and serves TokenReview,
// for every authenticator's tokens, and /.well-known/openid-configuration with /openid/v1/jwks.
// A token can be bound to those of Pods, Secrets and Nodes that the server stores.
//
// A token lapses a minute of the server's clock after its expiry, or after the deletionTimestamp of
// its account or bound object, and at once when either is gone. On shared storage, another server's
// deletion may take a moment to count.
//
// The extension fails with InvalidArgument if an option is malformed, and with FailedPrecondition
// if the server stores no ServiceAccounts. No error or log record holds a token or a key.
Extension ServiceAccountTokens(ServiceAccountTokenOptions options = {});

}  // namespace keelson
