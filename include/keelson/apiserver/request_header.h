// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/apiserver/auth.h"

namespace keelson {

// How a server recognises a front proxy, such as an API server that aggregates it, and reads whom
// the proxy speaks for. These are kube-apiserver's --requestheader-* flags.
struct RequestHeaderOptions {
  // PEM certificates, one of which must vouch for the proxy's client certificate.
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

// Believes those headers, of a request with such a certificate, which then never names a user
// itself. `users_authorities` are the PEM certificates that vouch for users, if there are any.
//
// InvalidArgument: `authorities` holds no certificate, or one of the users' with no `allowed_names`
// to tell the two apart; or a header's name is empty.
absl::StatusOr<std::shared_ptr<Authenticator>> MakeRequestHeaderAuthenticator(
    RequestHeaderOptions options, std::string_view users_authorities = {});

}  // namespace keelson
