// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/apiserver/auth.h"

namespace keelson {

// How a server recognises a front proxy, such as an API server that aggregates it, and reads whom
// the proxy speaks for. These are kube-apiserver's --requestheader-* flags.
struct RequestHeaderOptions {
  // PEM certificates, one of which must vouch for the proxy's client certificate. A port verifies
  // only those that are also in ServeOptions::other_authorities.
  std::string authorities;
  // The common names that the certificate may have. Empty allows any.
  std::vector<std::string> allowed_names;
  // The first that has a value counts.
  std::vector<std::string> username_headers = {"X-Remote-User"};
  std::vector<std::string> uid_headers = {"X-Remote-Uid"};
  // All of their values count.
  std::vector<std::string> group_headers = {"X-Remote-Group"};
  std::vector<std::string> extra_header_prefixes = {"X-Remote-Extra-"};
};

// Believes those headers, of a request with such a certificate.
//
// InvalidArgument: `authorities` holds no certificate, or a header's name is empty.
absl::StatusOr<std::shared_ptr<Authenticator>> MakeRequestHeaderAuthenticator(
    RequestHeaderOptions options);

}  // namespace keelson
