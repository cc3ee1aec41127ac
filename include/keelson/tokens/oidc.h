// SPDX-License-Identifier: Apache-2.0
//
// Signs users in by an OpenID Connect provider's ID tokens:
//
//   .extensions = {Oidc({.issuer = "https://login.example.com", .audiences = {"fleet"}})}
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "keelson/server/assembly.h"

namespace keelson {

// As kube-apiserver's --oidc-* flags.
struct OidcOptions {
  // An https URL, exactly as the tokens' `iss` has it.
  std::string issuer;
  // A token must be for one of these, which as a rule is the client's id.
  std::vector<std::string> audiences;
  // PEM certificates that vouch for the provider. If empty, the system's do.
  std::string authorities;
  // With "email", a token whose `email_verified` is not true is refused, unless it has none.
  std::string username_claim = "sub";
  // Unless it is set, the issuer and a '#'; but nothing for "email".
  std::optional<std::string> username_prefix;
  // A string or a list of them.
  std::string groups_claim;
  std::string groups_prefix;
  // Claims that must be strings of these values.
  std::map<std::string, std::string> required_claims;
};

// Accepts bearer tokens that are signed by RS256, RS384, RS512, ES256, ES384 or ES512, and in their
// time by the server's clock. One whose user or group would begin with "system:" is refused.
//
// The provider is first asked for its keys when a token comes, so the server starts without it. It
// is asked again each hour, and at most every 10 s for a key that is not known. While it does not
// answer, the keys that it last gave hold. No error or log record has a token.
//
// The extension fails with InvalidArgument if an option is missing or malformed.
Extension Oidc(OidcOptions options);

}  // namespace keelson
